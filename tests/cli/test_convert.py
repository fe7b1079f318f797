"""Tests what `convert` keeps, what it reports as left out, and which files it must not harm."""

import os
import random
import resource
from pathlib import Path

import pytest

from harness import FIXTURES, SEED, gctrail, query
from script import MS, Script, small_program
from sgen_model import Entry, Variant, random_entries

V2 = Variant("v2", "packed64")


def convert(source, to, *options, **run_options):
    return gctrail("convert", source, "--to", to, "-o", "out", *options, **run_options)


@pytest.mark.parametrize("name", ["closed", "killed", "limited", "limited-killed"])
def test_gct_to_gct_keeps_every_event(name):
    source = FIXTURES / "gct" / f"{name}.gct.zst"
    convert(source, "gct")
    assert query("grep", "out") == query("grep", source)
    for key in ("ending", "first_entry", "duration_ns", "level"):
        assert query("info", "out")["summary"][key] == query("info", source)["summary"][key]


def test_damage_in_the_source_is_not_hidden():
    script = Script().at(1 * MS).emit("world_stopping", 0).say("flush")
    script.at(2 * MS).emit("world_restarted", 0).at(50 * MS).emit("world_stopping", 0).say("flush")
    script.at(51 * MS).emit("world_restarted", 0).pause(60 * MS, 3 * MS)
    data = bytearray(script.record().read_bytes())
    blocks = [at for at in range(len(data)) if data[at : at + 6] == b"chnk\1\0"]
    data[blocks[1] + 100] ^= 1
    Path("broken.gct").write_bytes(data)
    convert("broken.gct", "gct", status=3)
    assert [row["duration_ns"] for row in query("pauses", "out")["rows"]] == [3 * MS]
    assert b"converted from a damaged one" in gctrail("info", "out").stderr
    assert query("info", "out")["summary"]["damaged"]


def test_events_that_a_dialect_cannot_hold_are_counted():
    script = small_program(2).emit("alloc", 0x5000, 0x100, 3 << 30)
    source = script.record()
    notice = convert(source, "sgen-2014").stderr.decode()
    assert "no entry for: 2 alloc_sample, 1 type_name, 1 thread_name, 1 method_name" in notice
    assert "left out 1 event with a value too wide for the dialect or layout: 1 alloc" in notice
    assert "lacks: world_stopping.generation, world_stopped.generation" in notice
    assert query("allocs", "out", "--dialect", "2014")["summary"]["count"] == 100
    assert b"too wide" not in convert(source, "SGEN-V2").stderr
    for path in (source, "out"):
        assert [row["duration_ns"] for row in query("pauses", path)["rows"]] == [2 * MS] * 2


def test_the_layout_of_the_output():
    source = Script().emit("alloc", 0x5000, 0x100, 32).emit("alloc", 1 << 40, 0x100, 32).record()
    assert b"left out 1 event with" in convert(source, "sgen-4.4", "--layout", "ilp32-be").stderr
    alloc = Entry("alloc", {"obj": 0x5000, "vtable": 0x100, "size": 32})
    assert Path("out").read_bytes() == Variant("4.4", "ilp32", "big").encode([alloc])


def test_a_file_without_a_header_changes_its_layout():
    wide, narrow = Variant("2014", "ilp32", "big"), Variant("2014", "i386")
    made = random_entries(narrow, random.Random(SEED), 100)
    convert("-", "sgen-2014", *narrow.options, "--to-layout", "ilp32-be", input=narrow.encode(made))
    assert Path("out").read_bytes() == wide.encode(made)


def test_an_old_file_that_also_fits_v1_gets_a_header():
    old = Variant("4.4", "i386")
    made = random_entries(old, random.Random(SEED), 100)
    convert("-", "sgen-v1", input=old.encode(made))
    assert Path("out").read_bytes() == Variant("v1", "packed32").encode(made)


def test_a_dialect_gets_its_equivalent_of_a_newer_entry():
    made = [Entry("concurrent_finish"), Entry("dislink_remove", {"link": 8, "track": 1}, worker=3)]
    assert b"worker numbers" in convert("-", "sgen-2014", input=V2.encode(made)).stderr
    old = [Entry("concurrent_update_finish"), Entry("dislink_update", {"link": 8, "track": 1}, 1)]
    assert Path("out").read_bytes() == Variant("2014", "lp64").encode(old)


def test_a_rotated_piece_gets_a_header_on_request():
    made = random_entries(V2, random.Random(SEED), 100)
    Path("t.3").write_bytes(V2.encode(made, header=False))
    assert b"to add it, use --header" in convert("t.3", "sgen-v2").stderr
    assert Path("out").read_bytes() == V2.encode(made, header=False)
    convert("t.3", "sgen-v2", "--header")
    assert Path("out").read_bytes() == V2.encode(made)


def test_a_piece_covers_the_same_time_as_gct():
    Path("t.3").write_bytes(V2.encode(random_entries(V2, random.Random(SEED), 500), header=False))
    convert("t.3", "gct")
    assert query("pauses", "out") == query("pauses", "t.3")


def test_the_drop_in_reads_a_recording():
    done = gctrail("sgen-grep-binprot", "-i", small_program().record(), "10020")
    assert b"alloc obj 0x10020 vtable 0x100 size 32 provenance 0x0\n" in done.stdout
    assert b"world_restarted generation 0 timestamp 70000\n" in done.stdout


def test_the_input_is_never_replaced():
    data = V2.encode([Entry("cement_reset")])
    Path("t.0").write_bytes(data)
    os.symlink("t.0", "link")
    for source, output in [("t.0", "t.0"), ("t.0", "link"), ("t", "./t.0"), ("-", "t.0")]:
        with open("t.0", "rb") as file:
            done = gctrail("convert", source, "--to", "gct", "-o", output, stdin=file, status=2)
        assert b"it is the input" in done.stderr and Path("t.0").read_bytes() == data


@pytest.mark.parametrize("to", ["gct", "sgen-v2"])
def test_a_failed_write_leaves_the_old_file_and_no_other(to):
    source = small_program(9).record()
    Path("out").write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert b"File too large" in convert(source, to, preexec_fn=limit, status=2).stderr
    assert sorted(os.listdir()) == ["out", source.name] and Path("out").read_text() == "old"


@pytest.mark.parametrize(
    "line, cause",
    [
        ("t --to gct", "--to and -o"),
        ("t --to json -o x", "gct or sgen-DIALECT"),
        ("t --to sgen-v3 -o x", "the dialects are"),
        ("--to gct -o x", "name one trace"),
        ("t --to gct -o -", "not a regular file"),
        ("t --to gct -o no/x", "No such file"),
    ],
)
def test_mistakes(line, cause):
    Path("t").write_bytes(V2.header())
    assert cause in gctrail("convert", *line.split(), status=2).stderr.decode()
    assert os.listdir() == ["t"]
