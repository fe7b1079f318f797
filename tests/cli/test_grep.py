"""Compares `gctrail grep` with a simple model, on a trace from a random script."""

import random

import pytest

from harness import SEED, gctrail, query
from script import KINDS, MS, Script, small_program

HEAP = 0x7F00_0000_AB00
VTABLES = [0x100, 0x108, 0x110, 0x118]
TYPES = ["Node", "App.Node", "App.Leaf", "App.List<App.Node>", "Node[]"]

# For each kind of event, the fields that can hit an address: first those that begin a range of
# `size` bytes, and then those that must equal the address.
ABOUT = {
    "alloc": (["obj"], []),
    "copy": (["from", "to"], []),
    "empty": (["start"], []),
    "ptr_update": (["old_value", "new_value"], ["ptr"]),
    "wbarrier": ([], ["ptr", "value"]),
    "scan_process_reference": ([], ["obj", "ptr", "value"]),
    "pin_stage": ([], ["addr_ptr", "addr"]),
}


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    chance = random.Random(SEED)
    make = {
        "addr": lambda: HEAP + 8 * chance.randrange(200),
        "vtable": lambda: chance.choice(VTABLES),
        "u64": lambda: 8 * chance.randrange(1, 9),
    }
    script = Script()
    for number, name in enumerate(["Main", "Worker 1", "Worker 2"]):
        script.thread(number).name_thread(name)
    for vtable, name in zip(VTABLES[:3], TYPES):
        script.emit("type_name", vtable, name)
    for step in range(1, 1500):
        if step % 40 == 0:
            # A phase event makes the thread read the clock, so that every time is exact.
            script.thread(chance.randrange(3)).emit("heap_size", step)
        if step % 100 == 0:
            script.at(step * MS).emit("collection_begin", step, 0).say("flush")
            script.emit("type_name", VTABLES[step // 100 % 3], TYPES[step // 100 % 5])
        kind = chance.choice(list(ABOUT))
        script.emit(kind, *(make[field_type]() for field_type, _ in KINDS[kind][1]))
    script.record(tmp_path_factory.mktemp("grep") / "trace.gct")

    names = {}
    time_ns = 0
    for event in script.events:
        if event["event"] == "type_name":
            names[event["vtable"]] = event["name"]
        if event["event"] == "collection_begin":
            time_ns = event["index"] * MS
        event["time_ns"] = time_ns
        event["its_vtable"] = event.get("vtable", event.get("value_vtable"))
        event["its_type"] = names.get(event["its_vtable"])
    return script


def is_about(event, address):
    ranges, equals = ABOUT.get(event["event"], ([], []))
    return any(event[field] <= address < event[field] + event["size"] for field in ranges) or any(
        event[field] == address for field in equals
    )


def check(script, arguments, wanted):
    expected = [entry for entry, event in enumerate(script.events) if wanted(event)]
    result = query("grep", script.path, *arguments)
    assert [row["entry"] for row in result["rows"]] == expected
    assert result["summary"]["hits"] == len(expected)
    return expected


def test_every_event_comes_back(script):
    rows = query("grep", script.path)["rows"]
    assert len(rows) == len(script.events)
    for entry, (row, event) in enumerate(zip(rows, script.events)):
        assert (row["entry"], row["event"], row["tid"], row["time_ns"]) == (
            entry,
            event["event"],
            script.tids[event["by"]],
            event["time_ns"],
        )
        for field_type, field in KINDS[event["event"]][1]:
            value = event.get(field, row["tid"])
            assert row[field] == (hex(value) if field_type in ("addr", "vtable") else value)
        if event["event"] != "type_name":
            assert row.get("type", row.get("value_type")) == event["its_type"]


def test_addresses(script):
    chance = random.Random(SEED)
    for _ in range(15):
        addresses = [
            HEAP + 8 * chance.randrange(1, 200) + chance.choice([0, 0, 1, -1])
            for _ in range(chance.randint(1, 3))
        ]
        assert check(script, map(hex, addresses), lambda e: any(is_about(e, a) for a in addresses))


@pytest.mark.parametrize("form", ["{:x}", "{:X}", "0X{:X}", "0x{:016x}"])
def test_spellings_of_an_address(script, form):
    assert check(script, [form.format(HEAP + 80)], lambda e: is_about(e, HEAP + 80))


def test_the_ends_of_an_object_and_of_memory():
    trace = Script().emit("alloc", 0, 1, 16).emit("alloc", 2**64 - 16, 1, 16).record()
    for address, entries in (0, [0]), (15, [0]), (16, []), (2**64 - 17, []), (2**64 - 1, [1]):
        assert [row["entry"] for row in query("grep", trace, hex(address))["rows"]] == entries


def test_vtables(script):
    assert check(
        script,
        ["--vtable", "108", "--vtable", "0x118"],
        lambda e: e["its_vtable"] in (0x108, 0x118),
    )


@pytest.mark.parametrize(
    "wanted, names",
    [
        ("Node", ["Node"]),
        ("node", ["Node", "App.Node"]),
        ("Leaf", ["App.Leaf"]),
        ("Node[]", ["Node[]"]),
        ("list<*>", ["App.List<App.Node>"]),
        ("App.*", TYPES[1:4]),
        ("*", TYPES),
    ],
)
def test_types_follow_reused_vtables(script, wanted, names):
    assert check(script, ["--type", wanted], lambda e: e["its_type"] in names)


def test_an_unknown_type_finds_nothing(script):
    check(script, ["--type", "Nod", "--event", "alloc"], lambda e: False)
    assert b'no type is named "Nod"' in gctrail("grep", script.path, "--type", "Nod").stderr


def test_kinds(script):
    assert check(
        script,
        ["--event", "COPY, ptr-update", "--event", "pin*"],
        lambda e: e["event"] in ("copy", "ptr_update", "pin_stage"),
    )


def test_addresses_and_vtables_widen_a_search_and_kinds_narrow_it(script):
    assert check(
        script,
        [hex(HEAP + 64), "--type", "Leaf", "--vtable", "118", "--event", "alloc"],
        lambda e: e["event"] == "alloc"
        and (is_about(e, HEAP + 64) or e["its_vtable"] == 0x118 or e["its_type"] == "App.Leaf"),
    )


def test_scopes(script):
    assert [
        row["entry"] for row in query("grep", script.path, "--since", 99, "--until", 321)["rows"]
    ] == list(range(99, 322))
    for since, until in ("200ms", "0.5s"), ("200000us", "500000000 NS"), ("0.002min", "599999µs"):
        assert check(
            script,
            ["--since", since, "--until", until],
            lambda e: 200 * MS <= e["time_ns"] <= 500 * MS,
        )
    assert check(script, ["--thread", script.tids[1]], lambda e: e["by"] == 1)
    assert check(
        script,
        ["--thread", "worker*", "--type", "Leaf"],
        lambda e: e["by"] > 0 and e["its_type"] == "App.Leaf",
    )
    assert check(script, ["--thread", "Main", "--thread", "Worker 2"], lambda e: e["by"] != 1)


def test_top(script):
    hits = check(script, ["--event", "copy"], lambda e: e["event"] == "copy")
    for top in 0, 3, len(hits), len(hits) + 1:
        result = query("grep", script.path, "--event", "copy", "--top", top)
        assert [row["entry"] for row in result["rows"]] == hits[:top]
        assert result["summary"]["more"] == (top < len(hits))


@pytest.mark.parametrize("search", [[hex(HEAP + 80)], ["--type", "Leaf"], ["--event", "copy"]])
def test_all_marks_the_hits(script, search):
    hits = [row["entry"] for row in query("grep", script.path, *search)["rows"]]
    rows = query("grep", script.path, *search, "--all")["rows"]
    assert [row["entry"] for row in rows if row["hit"]] == hits
    lines = gctrail("grep", script.path, *search, "--all").stdout.splitlines()
    assert len(rows) == len(lines) == len(script.events)
    assert [entry for entry, line in enumerate(lines) if line.startswith(b"*")] == hits


def test_all_without_a_search_marks_nothing(script):
    assert gctrail("grep", script.path, "--all").stdout == gctrail("grep", script.path).stdout


def test_text_says_which_collection_a_hit_is_in():
    script = Script().emit("type_name", 0x10, "Node").emit("alloc", 0x1000, 0x10, 32)
    script.emit("collection_begin", 0, 0).emit("collection_end", 0, 0)
    script.at(1_234_567).emit("collection_begin", 1, 0).say("worker", 2)
    script.emit("copy", 0x1000, 0x2000, 0x10, 32).emit("collection_end", 1, 0)
    text = gctrail("grep", script.record(), "1008").stdout.decode()
    tid = script.tids[0]
    assert [" ".join(line.split()) for line in text.splitlines()] == [
        f'1 0.000000s {tid} alloc obj=0x1000 vtable=0x10 type="Node" size=32',
        f"4 0.001234s {tid} -- collection_begin index=1 generation=0",
        f'5 0.001234s {tid} w2 copy from=0x1000 to=0x2000 vtable=0x10 type="Node" size=32',
    ]


def test_declared_events_and_every_field_type():
    script = Script().emit("type_name", 0x10, "Shape").emit("custom", 0xAB, 0x10, 0.1, -5, "note")
    script.emit("custom", 0xAC, 0x11, float("inf"), 0, "").emit("cpu_sample", [1, 255], [])
    script.emit("collection_requested", -1, 2**64 - 1, 1)
    _, first, second, sample, request = query("grep", script.record())["rows"]
    assert (
        first.items()
        >= {
            "entry": 1,
            "where": "0xab",
            "shape_type": "Shape",
            "ratio": 0.1,
            "delta": -5,
            "note": "note",
        }.items()
    )
    assert second["ratio"] == "inf" and "shape_type" not in second
    assert (sample["addresses"], sample["methods"]) == (["0x1", "0xff"], [])
    assert (request["generation"], request["requested_size"], request["force"]) == (
        -1,
        2**64 - 1,
        True,
    )
    assert query("grep", script.path, "ab", "--event", "custom")["rows"] == [first]


@pytest.mark.parametrize(
    "search, hinted",
    [
        (["1000"], True),
        (["2000"], True),
        (["--type", "Node"], True),
        (["--event", "copy"], True),
        (["--event", "world_stopping"], False),
        ([], False),
    ],
)
def test_a_sampled_trace_says_what_it_lacks(search, hinted):
    script = Script("level=sampled").emit("type_name", 0x10, "Node")
    trace = script.emit("alloc_sample", 0x1000, 0x10, 32, 65536, 0).record()
    assert (b"--level objects" in gctrail("grep", trace, *search).stderr) == hinted


def test_no_match_in_a_full_trace_gives_no_advice():
    done = gctrail("grep", small_program().record(), "--event", "copy")
    assert (done.stdout, done.stderr) == (b"", b"gctrail: no event matches\n")
