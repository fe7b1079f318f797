"""Tests the MLPD reader on files that mlpd_model.py writes."""

import gzip
import random
import subprocess
from pathlib import Path

import pytest

import mlpd_tour
from harness import FIXTURES, SEED, gctrail, query
from mlpd_events import as_modelled, events_of, of_kind
from mlpd_file import MAIN, OTHER, THIRD
from mlpd_model import INT32, VERSIONS, Capture
from mlpd_tour import tour

OBJECT, TYPE, METHOD = 0x7F00_0000_1000, 0x5500_0000, 0x5600_0000


def totals(trace, *arguments, keys=("type",), **options):
    rows = query("allocs", trace, *arguments, **options)["rows"]
    return {tuple(row[key] for key in keys): row["count"] for row in rows}


def notices(*arguments, **options):
    return gctrail(*arguments, **options).stderr.decode()


@pytest.mark.parametrize("bits", [64, 32])
@pytest.mark.parametrize("version", VERSIONS)
def test_every_record_of_every_version(version, bits):
    capture = tour(version, bits, SEED + version)
    events = events_of(capture.save())
    assert as_modelled(events) == capture.expected()
    assert [event["entry"] for event in events] == list(range(len(events)))
    times = [event["time_ns"] for event in events]
    assert times == sorted(times)
    typed = of_kind(events, "alloc", "snapshot_object")
    assert all(event["type"] == f"Type{event['vtable'] // 0x100 % 4}" for event in typed)


@pytest.mark.parametrize("name", mlpd_tour.FIXTURES)
def test_the_fixtures_are_the_models(name):
    assert (FIXTURES / "mlpd" / name).read_bytes() == tour(*mlpd_tour.FIXTURES[name]).bytes()


@pytest.mark.parametrize("version", [11, 14, 17])
def test_a_converted_trace_gives_the_same_answers(version):
    trace = tour(version, seed=SEED).save()
    gctrail("convert", trace, "--to", "gct", "-o", "a.gct")
    for command in [["grep"], ["pauses"], ["allocs", "--by=site"], ["allocs", "--by=thread"]]:
        assert query(*command, "a.gct") == query(*command, trace)
    as_csv = [gctrail("grep", each, "--format=csv").stdout for each in [trace, "a.gct"]]
    assert as_csv[0] == as_csv[1]
    before, after = query("info", trace), query("info", "a.gct")
    for key in ["format", "version", "file_bytes", "block_bytes"]:
        assert before["summary"].pop(key) != after["summary"].pop(key)
    assert before == after


def test_compressed_and_piped():
    data = tour(17).bytes()
    wanted = query("grep", "-", input=data)
    assert len(wanted["rows"]) > 500
    zstd = subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout
    for packed in [data, gzip.compress(data), zstd]:
        Path("trace").write_bytes(packed)
        assert query("grep", "trace") == query("grep", "-", input=packed) == wanted


@pytest.mark.parametrize("version", [12, 13, 16])
def test_the_header(version):
    capture = Capture(version).heap_size(8).at(9000).shut_down()
    assert (
        query("info", capture.save())["summary"].items()
        >= {
            "format": "mlpd",
            "version": version,
            "profiler_options": "log:model" if version >= 13 else None,
            "pid": 4242,
            "started": "2023-11-14T22:13:20Z",
            "duration_ns": 8000,
            "closed": True,
            "level": "gc",
        }.items()
    )


def test_a_type_is_named_from_another_threads_later_buffer():
    c = Capture().alloc(OBJECT, TYPE, 16).vtable(TYPE, 0x9000).alloc(OBJECT + 16, TYPE, 16)
    c.flush().on(OTHER).klass(0x9000, "Late")
    assert totals(c.save()) == {("Late",): 2}


@pytest.mark.parametrize("version", [13, 17])
def test_a_reused_address_is_named_by_time(version):
    c = Capture(version)
    for count, name in enumerate(["First", "Second"], 1):
        c.on(OTHER).type(TYPE, name).on(MAIN)
        for _ in range(count):
            c.alloc(OBJECT, TYPE, 16)
    assert totals(c.flush(MAIN, OTHER).save()) == {("First",): 1, ("Second",): 2}


def test_a_vtable_whose_class_never_comes_takes_no_other_name():
    c = Capture().type(TYPE, "Known").alloc(OBJECT, TYPE, 16)
    c.vtable(TYPE, 0x9000).alloc(OBJECT, TYPE, 16).alloc(OBJECT, TYPE, 16)
    assert totals(c.save()) == {("Known",): 1, (hex(TYPE),): 2}


def test_sites_add_up_and_follow_a_renamed_method():
    c = Capture().type(TYPE, "T").alloc(OBJECT, TYPE, 16)
    for count, name in enumerate(["P:Old ()", "P:New ()"], 2):
        c.on(OTHER).name_method(METHOD, name).on(MAIN)
        for _ in range(count):
            c.alloc(OBJECT, TYPE, 16, [METHOD])
    trace = c.save()
    sites = totals(trace, "--by", "site", keys=["site"])
    assert sites == {("(unknown)",): 1, ("P:Old ()",): 2, ("P:New ()",): 3}
    for by in ["type", "site"]:
        summary = query("allocs", trace, "--by", by)["summary"]
        assert (summary["count"], summary["bytes"], summary["estimated"]) == (6, 96, False)
        assert "alloc" not in notices("allocs", trace, "--by", by)


def test_a_stack_is_defined_once_before_its_earliest_use():
    c = Capture().on(OTHER).heap_size(8).on(MAIN).throw(OBJECT, [8, 16, 24])
    c.on(OTHER).throw(OBJECT, [8, 16, 32]).throw(OBJECT, [8, 16, 24])
    events = events_of(c.flush(OTHER, MAIN).save())
    assert as_modelled(events) == c.expected()
    assert [frame["method"] for frame in of_kind(events, "stack_frame")] == [8, 16, 24, 32]


@pytest.mark.parametrize("flushes", [True, False])
def test_threads_that_reuse_an_id_stay_apart(flushes):
    c = Capture().type(TYPE, "T")
    for count in [1, 2, 3]:
        c.on(OTHER).heap_size(count).start_thread().on(MAIN).name_thread(f"t{count}", OTHER)
        c.on(OTHER)
        for _ in range(count):
            c.alloc(OBJECT, TYPE, 16).call("enter", METHOD).call("leave", METHOD)
        c.on(THIRD).sample(OTHER, 0x9000, []).on(OTHER).end_thread().handle(count, 0)
        if flushes:
            c.flush(OTHER)
    trace = c.save()
    assert totals(trace, "--by", "thread", keys=["thread", "thread_name"]) == {
        (OTHER, "t1"): 1,
        (1, "t2"): 2,
        (2, "t3"): 3,
    }
    second = events_of(trace, "--thread", "t2")
    assert [event["event"] for event in second] == [
        *["heap_size"] * flushes,
        "thread_register",
        *["alloc", "method_enter", "method_leave"] * 2,
        *["cpu_sample", "thread_unregister", "handle_freed"],
        *["heap_size"] * (not flushes),
    ]
    assert of_kind(second, "thread_register")[0]["thread"] == OTHER


def test_a_concurrent_major_that_ends_on_another_thread():
    c = Capture().at(1000).stop(1).collect(0).phase("collection_begin", 1).restart(0)
    c.at(50_000).stop(0).collect(0).restart(0)
    c.on(OTHER).at(900_000).stop(0).phase("collection_end", 1).restart(1)
    c.on(MAIN).at(950_000).stop(1).collect(1).restart(1).flush(OTHER, MAIN)
    result = query("pauses", c.save())
    assert [(row["start_ns"], row["duration_ns"], row["work"]) for row in result["rows"]] == [
        (0, 7000, "minor + concurrent start"),
        (49_000, 6000, "minor"),
        (899_000, 5000, "concurrent finish"),
        (949_000, 6000, "major"),
    ]
    assert (result["summary"]["collections"], result["summary"]["concurrent_collections"]) == (4, 1)
    assert as_modelled(events_of(c.save())) == c.expected()


def test_a_kill_inside_a_major_does_not_make_it_concurrent():
    trace = Capture().stop(1).phase("collection_begin", 1).save()
    assert query("pauses", trace)["summary"]["concurrent_collections"] == 0


@pytest.mark.parametrize("version", [11, 13, 14, 17])
def test_a_shot_has_the_roots_of_its_own_collection_only(version):
    c = Capture(version).stop(1).phase("collection_begin", 1)
    c.roots([OBJECT + 8])
    c.phase("collection_end", 1).restart(1).stop(1)
    if version >= 14:
        c.begin_shot()
    c.phase("collection_begin", 0).roots([OBJECT + 16])
    c.phase("collection_end", 0).phase("collection_begin", 1).roots([OBJECT])
    c.flush().roots([OBJECT + 32])
    c.phase("collection_end", 1).phase("world_restarting", 1)
    if version < 14:
        c.begin_shot()
    c.heap_object(OBJECT, TYPE, 64).end_shot().phase("world_restarted", 1).stop(0)
    c.roots([OBJECT + 24])
    events = [e for e in events_of(c.save()) if e["event"].startswith("snapshot")]
    assert [(event["event"][9:], event.get("obj")) for event in events] == [
        ("begin", None),
        ("root", OBJECT),
        ("root", OBJECT + 32),
        ("object", OBJECT),
        ("end", None),
    ]


def test_records_longer_than_a_batch_and_a_buffer_longer_than_usual():
    c = Capture().moves([(OBJECT + 2**30 * i, OBJECT - 2**30 * i) for i in range(14_000)])
    c.heap_size(8)
    assert len(c.bytes()) > 128 << 10
    assert as_modelled(events_of(c.save())) == c.expected()


@pytest.mark.parametrize("follows_a_buffer", [False, True])
def test_a_zero_before_the_base_is_not_taken_for_the_base(follows_a_buffer):
    c = Capture().alloc(2 * OBJECT, 2 * TYPE, 16).flush() if follows_a_buffer else Capture()
    c.domain(0, "root").context(0, 0).name_method(METHOD, "P:M ()")
    c.clause(2, 0, METHOD, 0).alloc(OBJECT, TYPE, 16).clause(2, 1, METHOD, OBJECT)
    c.clause(2, 2, METHOD, 0)
    expected = c.expected()
    del of_kind(expected, "exception_clause")[0]["obj"]  # the reader cannot know this value
    assert as_modelled(events_of(c.save())) == expected


def test_counters_are_named_first_and_are_whole_in_any_scope():
    c = Capture().heap_size(8).at(9000).name_counters({1: (0x200, INT32)}).at(5000)
    for value in [5, 3, 10]:
        c.counter_values({1: value}).flush().on(OTHER)
    trace = c.save()
    assert [event.get("value") for event in events_of(trace)[1:]] == [None, 5, 3, 10]
    for scope in [["--since", 4], ["--since", "6us"], ["--thread", OTHER]]:
        assert events_of(trace, "--event", "counter_int", *scope)[-1]["value"] == 10


def test_a_step_of_any_length_among_calls():
    c = Capture()
    for bits in [*range(0, 63, 7), 63]:
        for step in [3] * 15 + [2**bits]:
            c.step = step
            c.call("enter", (METHOD + 8 * step) % 2**64)
    c.step = 3
    trace = c.heap_size(8).save()
    events = events_of(trace)
    assert as_modelled(events) == c.expected()
    assert events_of(trace, "--event", "heap_size") == events[-1:]


@pytest.mark.parametrize("version, bits", [(12, 64), (13, 32), (15, 64), (17, 32), (17, 64)])
def test_runs_of_objects_and_moves_with_numbers_of_any_length(version, bits):
    choices, c = random.Random(SEED + version + bits), Capture(version, bits)

    def address():
        width = choices.choice([8, 16, 24, 31] * 20 + [bits - 12, bits - 4, bits])
        return (OBJECT + choices.getrandbits(width) * choices.choice([1, -1])) % 2**bits & ~7

    for _ in range(400):
        c.on(OTHER if choices.random() < 0.05 else MAIN)
        c.step = choices.choice([0, 1, 60, 60, 200, 2**20])
        count = choices.choice([0, 1, 2, 3, 5, 9] * 9 + [40, 128, 300])
        if choices.random() < 0.2:
            c.moves([(address(), address()) for _ in range(count)])
        else:
            references = [(24 * i * i, address()) for i in range(count)]
            c.heap_object(address(), address(), choices.randrange(1, 2**20), references)
        if choices.random() < 0.03:
            c.heap_size(8)
        if choices.random() < 0.02:
            c.flush(c.thread)
    trace = c.save()
    events = events_of(trace)
    assert as_modelled(events) == c.expected()
    for kind in "heap_size", "copy", "snapshot_object", "snapshot_reference":
        assert events_of(trace, "--event", kind) == of_kind(events, kind)
    first, last = sorted(choices.sample(range(len(events)), 2))
    assert events_of(trace, "--since", first, "--until", last) == events[first : last + 1]


def test_promises_need_a_whole_capture():
    def promises(capture):
        return [event["kind"] for event in of_kind(events_of(capture.save()), "promise")]

    def with_allocation():
        return Capture().alloc(OBJECT, TYPE, 16)

    assert promises(with_allocation().shut_down()) == ["alloc"]
    with_move = with_allocation().moves([(OBJECT, OBJECT + 64)])
    assert promises(with_move.shut_down()) == ["alloc", "copy"]
    assert promises(Capture().shut_down()) == promises(with_allocation()) == []


def test_a_capture_without_a_shutdown_is_not_closed():
    trace = Capture().context(1, 1, unload=True).save()
    summary = query("info", trace)["summary"]
    assert (summary["closed"], summary["damaged"]) == (False, False)
    assert "may be missing" in notices("info", trace)
    assert notices("info", Capture().shut_down().save()) == ""


def test_advice_names_the_profilers_options():
    no_allocations = Capture().shut_down().save("gc.mlpd")
    no_stacks = Capture().alloc(OBJECT, TYPE, 16).shut_down().save()
    gctrail("convert", no_stacks, "--to", "gct", "-o", "a.gct")
    for arguments in [[no_allocations], [no_stacks, "--by=site"], ["a.gct", "--by=site"]]:
        advice = notices("allocs", *arguments)
        assert "--profile=log:alloc" in advice and "`record" not in advice


def test_a_name_too_long_for_a_gct_file_is_cut_in_both():
    trace = Capture().type(TYPE, "x" * 40_000).alloc(OBJECT, TYPE, 16).save()
    gctrail("convert", trace, "--to", "gct", "-o", "a.gct")
    assert totals(trace) == totals("a.gct") == {("x" * 16384,): 1}
