"""A simple model of object lives in a trace with allocations and moves but no deaths.

Stock Mono writes such traces."""

from dataclasses import dataclass

from harness import query
from heap_answers import addresses, life


@dataclass(eq=False)
class Object:
    allocation: dict
    stays: list
    gone_by: int = None


def replay(trace):
    objects, words = [], {}
    for row in query("grep", trace, "--event", "alloc,copy")["rows"]:
        if row["event"] == "alloc":
            thing, start = Object(row, []), int(row["obj"], 16)
            objects.append(thing)
        else:
            thing, start = words.get(int(row["from"], 16)), int(row["to"], 16)
            if not thing or thing.gone_by or thing.stays[-1][0] != int(row["from"], 16):
                thing = Object({"size": row.get("size", 8)}, [])  # its allocation was not logged
        for word in range(start, start + thing.allocation["size"], 8):
            other = words.get(word)
            if other and other is not thing and not other.gone_by:
                if 0 <= word - other.stays[-1][0] < other.allocation["size"]:
                    other.gone_by = row["entry"]
            words[word] = thing
        thing.stays.append((start, row["entry"]))
    return objects


def assert_lives_follow_moves(trace, rng, count):
    """Compares `life` with the model for moved and unmoved objects, and returns its answers."""
    objects = replay(trace)
    moved = [thing for thing in objects if len(thing.stays) > 1]
    chosen = [max(moved, key=lambda thing: len(thing.stays))]
    answers = []
    for thing in chosen + rng.sample(moved, count // 2) + rng.sample(objects, count // 2):
        start, entry = rng.choice(thing.stays)
        answer = life(trace, start + rng.randrange(thing.allocation["size"]), entry)
        summary = answer["summary"]
        assert addresses(answer) == [address for address, _ in thing.stays]
        assert summary["born"] == thing.allocation["entry"]
        assert summary["type"] == thing.allocation["type"]
        assert (summary["ended"], summary["gone_by"]) == (None, thing.gone_by)
        assert summary["fate"] == ("freed" if thing.gone_by else "unknown")
        assert "does not log deaths" in answer["notices"]
        answers.append(answer)
    return answers
