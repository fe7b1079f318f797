"""Dropped events are counted by family, and cost an analysis only what they can have touched."""

import struct
from collections import Counter

import format_model
import pytest
from harness import gctrail, query
from script import Script

OBJECT, CALL, CPU, CUSTOM = 2, 8, 9, 12


def announced(trace):
    counts = Counter()
    for row in query("grep", trace, "--event", "lost")["rows"]:
        counts[row.get("family")] += row["count"]
    return counts


def three_rounds_of_losses():
    script = Script().emit("heap_size", 1).lose_event("alloc").lose_event("cpu_sample").say("flush")
    script.thread(1).emit("heap_size", 2).lose_event("cpu_sample").lose_event("custom").say("flush")
    return script.lose_event("cpu_sample").lose_event("method_enter").lose_event("method_leave")


@pytest.mark.parametrize("ending", ["", "kill", "flush kill", "flush flush kill"])
def test_each_family_has_its_own_count_however_the_process_ends(ending):
    script = three_rounds_of_losses()
    for word in ending.split():
        script.say(word)
    trace = script.record()
    expected = {OBJECT: 1, CPU: 3, CALL: 2, CUSTOM: 1}
    assert announced(trace) == expected
    assert query("info", trace)["summary"]["lost"] == 7

    by_the_format_page = Counter()
    for event in format_model.read(trace).events:
        if event.kind.name == "lost":
            by_the_format_page[event.fields["family"]] += event.fields["count"]
    assert by_the_format_page == expected

    gctrail("convert", trace, "--to", "gct", "-o", "converted.gct")
    assert announced("converted.gct") == expected


def test_rings_without_counts_by_family_give_a_loss_of_no_family():
    trace = Script().emit("heap_size", 1).lose_event().lose_event().say("kill").record()
    data = bytearray(trace.read_bytes())
    for chunk in format_model.read(trace).chunks:
        if chunk.type == format_model.RINGS:
            state = chunk.offset + format_model.HEADER_SIZE + len(chunk.payload) - chunk.raw_length
            struct.pack_into("96x", data, state + 32)
    trace.write_bytes(data)
    assert announced(trace) == {None: 2}
