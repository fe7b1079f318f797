"""Tests SGen files as users have them: piped, rotated, damaged, ambiguous and long."""

import gzip
import os
import random
import subprocess
from pathlib import Path

import pytest
import zstandard
from harness import GCTRAIL, SEED, gctrail, query
from sgen_model import MAGIC, Entry, Variant, heap_base, listing, random_entries

V1 = Variant("v1", "packed64")
V2 = Variant("v2", "packed64")
THREAD = 0x7F0012345680


@pytest.fixture(scope="module")
def entries():
    """Returns enough entries to fill the reader's buffer several times."""
    return random_entries(V2, random.Random(SEED), 20000)


def drop_in(*words, **options):
    return gctrail("sgen-grep-binprot", *words, **options)


def pause(start, end, generation=0):
    return [
        Entry("world_stopping", {"timestamp": start, "thread": THREAD}),
        Entry("collection_begin", {"index": 1, "generation": generation}),
        Entry("world_restarted", {"generation": generation, "timestamp": end}),
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
@pytest.mark.parametrize("header", [True, False])
def test_pipes_and_compression_change_nothing(entries, pack, header):
    data = pack(V2.encode(entries, header))
    Path("tracé 1").write_bytes(data)
    expected = listing(V2, entries, every=True)
    assert drop_in("--all", input=data).stdout == expected
    assert drop_in("--all", "--input", "tracé 1").stdout == expected
    assert query("pauses", "-", input=data) == query("pauses", "tracé 1")


def test_short_reads_from_a_pipe(entries):
    data = V2.encode(entries[:60])
    command = [GCTRAIL, "sgen-grep-binprot", "--all"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for at in range(0, len(data), 5):
            os.write(process.stdin.fileno(), data[at : at + 5])
            os.sched_yield()
        assert process.communicate()[0] == listing(V2, entries[:60], every=True)


def test_the_drop_in_does_not_copy_a_whole_pipe(entries):
    data = V2.encode(entries) + V2.encode(entries, header=False) * 10
    limited = f"trap '' XFSZ; ulimit -f 1024; exec '{GCTRAIL}' \"$@\""

    def run(*words):
        return subprocess.run(["bash", "-c", limited, "-", *words], input=data, capture_output=True)

    done = run("sgen-grep-binprot", "-s", str(11 * len(entries) - 1), "--all")
    assert (done.returncode, done.stdout.count(b"\n")) == (0, 1)
    done = run("pauses", "-")
    assert done.returncode == 3 and b"cannot make a temporary copy" in done.stderr


@pytest.mark.parametrize("count", [1, 100])
def test_skipping_entries_loses_no_hit(entries, count):
    Path("t").write_bytes(V2.encode(entries))
    rng = random.Random(SEED)
    addresses = [heap_base(V2) + rng.randrange(12000) for _ in range(count)]
    found = query("grep", "t", *map(hex, addresses))["rows"]
    marked = query("grep", "t", "--all", *map(hex, addresses))["rows"]
    assert found and found == [row for row in marked if row["hit"]]


def test_a_range_of_entries(entries):
    Path("t").write_bytes(V2.encode(entries))
    whole = query("grep", "t")["rows"]
    for first, last in [(0, 0), (1, 2), (5000, 15000), (19999, 30000)]:
        assert (
            query("grep", "t", "--since", first, "--until", last)["rows"] == whole[first : last + 1]
        )
    duration = query("info", "t")["summary"]["duration_ns"]
    assert query("info", "t", "--until", 3)["summary"]["duration_ns"] == duration


def test_a_rotated_recording_by_its_base_name(entries):
    Path("t.9").write_bytes(V2.encode(entries[:300], header=False))
    Path("t.10.gz").write_bytes(gzip.compress(V2.encode(entries[300:700], header=False)))
    Path("t.11").write_bytes(b"")
    Path("t.7c1a").write_bytes(V2.encode(entries[:5]))
    assert drop_in("--all", "-i", "t").stdout == listing(V2, entries[:700], every=True)
    notice = b"these files were read as one trace: t.9, t.10.gz, t.11. Mono keeps only two pieces"
    assert notice in gctrail("info", "t").stderr and notice in drop_in("-i", "t").stderr
    assert query("info", "t.10.gz")["summary"]["events"] == 400


def test_pieces_that_an_earlier_run_left_are_refused(entries):
    Path("t.0").write_bytes(V2.encode(entries[:100]))
    for name in "t.1", "t.2":
        Path(name).write_bytes(V2.encode(entries[100:200], header=False))
        os.utime(name, (0, Path("t.0").stat().st_mtime - 60))
    assert b"not those of one recording" in gctrail("info", "t", status=2).stderr


def test_reading_goes_on_at_the_piece_after_a_cut_one():
    first = V2.encode(pause(10, 20) + pause(30, 40))
    Path("t.0").write_bytes(first[:-3])
    Path("t.1").write_bytes(V2.encode(pause(50, 60)[1:] + pause(70, 85), header=False))
    result = query("pauses", "t", status=3)
    assert [row["duration_ns"] for row in result["rows"]] == [1000, 1500]
    assert drop_in("--pause-times", "-i", "t", status=3).stdout.count(b"\n") == 2


def test_pieces_of_different_recordings_are_not_joined(entries):
    for name in ("t.0", "t.1", "t.7"):
        Path(name).write_bytes(V2.encode(entries[:100], header=name == "t.0"))
    assert b"t.0, t.1, t.7; name one" in gctrail("info", "t", status=2).stderr
    Path("u.4711").write_bytes(V2.encode(entries[:100]))
    Path("u.4712").write_bytes(V2.encode(entries[:100]))
    assert b"u.4711, u.4712; name one" in gctrail("info", "u", status=2).stderr


def test_joined_files_read_on_only_in_the_same_variant():
    Path("t").write_bytes(V2.encode(pause(100, 200)) + V2.encode(pause(10, 30)))
    assert b"header check %d version 2" % MAGIC in drop_in("-i", "t").stdout
    done = gctrail("pauses", "t", "--format", "csv")
    assert done.stdout.count(b"\n") == 3 and b"clock goes back" in done.stderr
    assert query("pauses", "t")["summary"]["paused_fraction"] is None
    Path("t").write_bytes(V2.encode(pause(100, 200)) + V1.encode(pause(10, 30)))
    assert b"another dialect or layout begins here" in gctrail("info", "t", status=3).stderr


def test_dialects_that_read_differently_are_named():
    link = Entry("dislink_update", {"link": 0x1000, "obj": 0x2000, "track": 1})
    Path("t").write_bytes(Variant("2013", "lp64").encode([link] * 9))
    message = gctrail("grep", "t", status=2).stderr.decode()
    assert "2013 (lp64), 3.4 (lp64)" in message and "--dialect" in message
    assert "staged" not in query("grep", "t", "--dialect", "2013")["rows"][0]
    assert query("grep", "t", "--dialect", "3.4", "--layout", "LP64")["rows"][0]["staged"] is False


def test_dialects_that_read_alike_are_asked_about_only_if_their_text_differs():
    rng = random.Random(SEED)
    variant = Variant("4.4", "i386")
    Path("t").write_bytes(variant.encode(random_entries(variant, rng, 100)))
    assert query("info", "t")["summary"]["fitting_dialects"] == "4.4 v1"
    assert b"4.4, v1; choose with --dialect" in drop_in("-i", "t", status=2).stderr
    drop_in("--pause-times", "-i", "t")

    variant = Variant("4.2", "lp64")
    light = [Entry("thread_register", {"thread": THREAD})] + pause(100, 200) * 5
    Path("t").write_bytes(variant.encode(light))
    assert query("info", "t")["summary"]["fitting_dialects"] == "4.2 4.4"
    assert drop_in("--pause-times", "-i", "t").stdout == b"pause-time 0 0 0 100 100\n" * 5


def test_the_default_reader():
    made = [Entry("thread_register", {"thread": 0x7F0000001000}, worker=1)] + pause(5, 9) * 3
    line = b"           0 w%s   thread_register thread 0x7f0000001000\n"
    assert drop_in(input=V1.encode(made)).stdout.startswith(line % b"1 ")
    assert drop_in(input=V1.encode(made, header=False)).stdout.startswith(line % b"")


@pytest.mark.parametrize("variant", [Variant("2014", "lp64"), Variant("4.4", "ilp32")], ids=str)
def test_pauses_undo_the_wrap_of_timestamps(variant):
    starts = [2**30, 2**31 - 50, 2**32 - 50, 2**32 + 3 * 10**9, 2**33 + 7]

    def wrapped(ticks):
        return (ticks + 2**31) % 2**32 - 2**31

    made = [entry for start in starts for entry in pause(wrapped(start), wrapped(start + 100))]
    Path("t").write_bytes(variant.encode(made))
    gctrail("convert", "t", *variant.options, "--to", "sgen-v2", "-o", "new")
    for source in (["t", *variant.options], ["new"]):
        rows = query("pauses", *source)["rows"]
        assert [(r["start_ns"], r["duration_ns"]) for r in rows] == [
            (s * 100, 10000) for s in starts
        ]


def test_a_small_step_back_is_no_wrap():
    variant = Variant("2014", "lp64")
    Path("t").write_bytes(variant.encode(pause(1000, 999) + pause(2000, 2100)))
    result = query("pauses", "t", *variant.options)
    assert [r["duration_ns"] for r in result["rows"]] == [10000]
    assert result["summary"]["incomplete"] == 1


def test_dialects_without_a_clock_say_so():
    variant = Variant("2012", "lp64")
    Path("t").write_bytes(variant.encode(random_entries(variant, random.Random(SEED), 50)))
    assert query("info", "t")["summary"]["duration_ns"] is None
    assert query("grep", "t")["rows"][0]["time_ns"] is None
    assert b"pauses are unknown" in gctrail("pauses", "t").stderr
    assert b"has no times" in gctrail("grep", "t", "--since", "1s", status=2).stderr
    assert b"which thread" in gctrail("grep", "t", "--thread", "1", status=2).stderr


def test_what_a_light_trace_cannot_tell():
    Path("t").write_bytes(V2.encode(pause(1, 2) * 9000 + [Entry("cement")]))
    for words in (["allocs", "t"], ["grep", "t", "1234"]):
        assert b"SGEN_HEAVY_BINARY_PROTOCOL" in gctrail(*words).stderr
    assert query("grep", "t", "--top", 1)["summary"]["closed"] is None
    Path("t").write_bytes(V2.encode([Entry("alloc", {"obj": 8, "vtable": 8, "size": 8})]))
    assert query("allocs", "t", "--by", "thread")["rows"][0]["thread"] is None


def test_what_is_no_trace_is_refused():
    rng = random.Random(SEED)
    numbers = "\n".join(map(str, range(5000))).encode()
    others = [
        b"=" + rng.randbytes(600),
        bytes(5000),
        numbers,
        b"== notes ==\n" * 50,
        GCTRAIL.read_bytes()[:300000],
    ]
    for data in others + [rng.randbytes(rng.choice([64, 600, 5000])) for _ in range(60)]:
        assert b"not a .gct or SGen trace" in gctrail("info", "-", input=data, status=2).stderr


def test_any_damage_gives_a_prefix_or_a_refusal(entries):
    rng = random.Random(SEED)
    data = V2.encode(entries[:100])
    for cut in range(1, 60):
        done = drop_in("--all", input=data[:cut], status=None)
        assert done.returncode == (2 if cut < 21 else 3 if done.stderr else 0)
        assert listing(V2, entries[:100], every=True).startswith(done.stdout)
    for _ in range(40):
        broken = bytearray(data)
        broken[rng.randrange(len(data))] = rng.randrange(256)
        for command in ("grep", "pauses", "allocs"):
            assert gctrail(command, "-", input=broken, status=None).returncode in (0, 2, 3)


def test_an_unknown_id_ends_the_reading_with_its_offset(entries):
    for header in (True, False):
        start = V2.encode(entries[:9000], header)
        done = drop_in("--all", input=start + b"\x70" + V2.encode(entries[:9], False), status=3)
        assert done.stdout == listing(V2, entries[:9000], every=True)
        assert f"offset {len(start)}: an entry has an unknown id" in done.stderr.decode()


def test_exit_statuses_of_the_drop_in():
    future = V2.header()[:9] + b"\3" + V2.header()[10:]
    assert b"version" in drop_in(input=future, status=1).stderr
    assert b"version" in gctrail("info", "-", input=future, status=2).stderr
    assert drop_in(input=b"").stderr == b""
    assert b"No such file" in drop_in("-i", "missing", status=2).stderr
    assert b"--pause-times" in drop_in("--help", "--bad").stdout


@pytest.mark.parametrize(
    "words",
    [
        "--al",
        "-v",
        "-s",
        "-s x",
        "-v 12g",
        "12g",
        "--all --pause-times",
        "--reader 7",
        "--dialect 9",
    ]
    + ["--layout lp128", "--dialect v2 --layout lp64", "--input=x"],
)
def test_a_mistaken_argument_is_not_taken_for_an_address(words):
    done = drop_in(*words.split(), input=V2.encode(pause(1, 2)), status=2)
    assert done.stdout == b"" and done.stderr.startswith(b"gctrail: ")


def test_pause_times_skips_pauses_that_lack_an_end():
    made = pause(10, 20)[1:] + pause(30, 40)[:1] + pause(50, 65, 1) + pause(70, 80)[:2]
    assert drop_in("--pause-times", input=V2.encode(made)).stdout == b"pause-time 1 0 0 15 50\n"


def test_a_link_with_monos_name(entries):
    Path("sgen-grep-binprot").symlink_to(GCTRAIL)
    done = subprocess.run(
        ["./sgen-grep-binprot"], input=V2.encode(entries[:99]), capture_output=True
    )
    assert done.stdout == listing(V2, entries[:99])


@pytest.mark.parametrize("command", [["heap"], ["why", "Item"], ["leaks"], ["diff"]])
def test_a_refusal_for_lack_of_snapshots_mentions_damage_in_the_oldest_dialect(command):
    """This dialect has none of the events that the search for snapshots reads."""
    variant = Variant("2012", "lp64")
    data = variant.encode(random_entries(variant, random.Random(SEED), 50))
    words = [command[0], "old.bin", *command[1:], *variant.options]
    Path("old.bin").write_bytes(data)
    assert b"damaged" not in gctrail(*words, status=2).stderr
    Path("old.bin").write_bytes(data[:-1])
    told = gctrail(*words, status=2).stderr
    assert b"no heap snapshot" in told and b"old.bin: damaged at offset" in told
