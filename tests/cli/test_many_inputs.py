"""Tests which files a command reads when it is given TRACE..., and what it says about the rest."""

import gzip
import json
import os
import random
import shutil
import socket
from pathlib import Path

import pytest

from harness import FIXTURES, SEED, gctrail, query
from many_traces import SGEN, milliseconds, sgen_file, sgen_pauses, with_pauses
from script import MS, Script
from sgen_model import Entry, Variant


def outcome(*arguments, status=0, **options):
    """Returns the summary of `pauses`, and the lines of its notices."""
    done = gctrail("pauses", *arguments, "--format", "json", status=status, **options)
    return json.loads(done.stdout)["summary"], done.stderr.decode().splitlines()


def files(summary):
    return {(row["trace"], row["status"]) for row in summary["files"]}


def complaint(*arguments, **options):
    done = gctrail(*arguments, status=2, **options)
    assert done.stdout == b""
    return done.stderr.decode()


def test_a_folder_stands_for_the_traces_in_it_and_below_it():
    with_pauses("all é/a.gct", 1)
    with_pauses("all é/a.gct", 2)  # This keeps the first run as a.gct.old.
    with_pauses("all é/sub/deeper/unusual name", 3)
    sgen_file("all é/sub/protocol", [4])
    with_pauses("elsewhere/linked.gct", 5)
    with_pauses("outside.gct", 99)
    with_pauses("all é/.gctrail-1-a", 98)
    Path("all é/more").symlink_to("../elsewhere")
    Path("all é/sub/loop").symlink_to("..")
    Path("all é/up").symlink_to("..")
    Path("all é/dangling").symlink_to("nowhere")
    Path("all é/README").write_text("These are traces.\n")
    Path("all é/a.gct.log").write_text("")
    Path("all é/server.log.1.gz").write_bytes(gzip.compress(b"started\n"))
    Path("all é/server.log.2.gz").write_bytes(gzip.compress(b"stopped\n"))
    os.mkfifo("all é/pipe.gct")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("all é/socket")
    assert milliseconds("all é") == [1, 2, 3, 4, 5]
    summary, notices = outcome("all é")
    assert (summary["traces"], summary["skipped"], summary["copies"]) == (5, 0, 0)
    assert notices == ["gctrail: 7 files are not traces and are ignored, such as all é/README"]


def test_a_bad_file_is_named_and_spoils_nothing_else():
    with_pauses("in/good.gct", 1)
    Path("in/empty.gct").touch()
    Path("in/text.mlpd.gz").write_bytes(gzip.compress(b"not a capture\n"))
    Path("in/cut header").write_bytes(Path("in/good.gct").read_bytes()[:20])
    Path("notes.txt").write_text("named by the user\n")
    summary, notices = outcome("in", "notes.txt", "missing.gct", status=3)
    assert (summary["traces"], summary["skipped"], summary["total_ns"]) == (1, 5, MS)
    bad = ["in/cut header", "in/empty.gct", "in/text.mlpd.gz", "missing.gct", "notes.txt"]
    assert files(summary) == {(path, "unusable") for path in bad}
    assert notices == [complaint("pauses", path).strip() + "; it is skipped" for path in bad]
    assert complaint("info", "notes.txt", "missing.gct").endswith("found no usable trace\n")
    Path("nothing").mkdir()
    assert "nothing: found no usable trace" in complaint("info", "nothing")


def test_a_damaged_trace_counts_with_what_is_readable():
    with_pauses("good.gct", 1)
    Path("cut").write_bytes(sgen_file("whole", [2, 3, 4]).read_bytes()[:-5])
    summary, notices = outcome("good.gct", "cut", status=3)
    assert (summary["traces"], summary["skipped"], summary["total_ns"]) == (2, 0, 6 * MS)
    assert summary["damaged"] and files(summary) == {("cut", "damaged")}
    assert any(line.startswith("gctrail: cut: damaged at offset") for line in notices)


def test_many_bad_files_and_equal_notices_take_few_lines():
    for number in range(30):
        Path(f"empty-{number}.gct").touch()
    for number in range(4):
        Script().pause(MS, MS).say("kill").record(f"killed-{number}.gct")
    with_pauses("closed.gct", 1)
    summary, notices = outcome(".", status=3)
    assert (summary["skipped"], len(summary["files"]), summary["closed"]) == (30, 30, False)
    assert len(notices) == 22 and "10 more files are skipped" in notices[-1]
    assert notices[0].startswith("gctrail: ./killed-0.gct: the process")
    assert notices[0].endswith("(3 other traces have such a notice too)")


def test_streams_are_read_once_even_if_a_copy_forces_a_second_round():
    piped = with_pauses("piped.gct", 1).read_bytes()
    shutil.copy(with_pauses("a.gct", 2), "b.gct")
    source, sink = os.pipe()
    os.write(sink, sgen_file("sgen", [3]).read_bytes())
    os.close(sink)
    arguments = "-", "a.gct", "b.gct", f"/dev/fd/{source}"
    assert milliseconds(*arguments, input=gzip.compress(piped), pass_fds=[source]) == [1, 2, 3]
    os.close(source)
    assert "only once" in complaint("info", "-", "-", input=piped)


@pytest.mark.parametrize(
    "arguments", [["."], ["log.4", "log.5.gz"], ["log", "log.5.gz"], ["log", "."]], ids=" ".join
)
def test_the_pieces_of_a_rotated_recording_are_one_trace(arguments):
    entries = sgen_pauses([1] * 30 + [2] * 30)
    # The pieces part in the middle of a pause.
    Path("log.4").write_bytes(SGEN.encode(entries[:183], header=False))
    Path("log.5.gz").write_bytes(gzip.compress(SGEN.encode(entries[183:], header=False)))
    summary, _ = outcome(*arguments, "--dialect", "v2")
    assert (summary["traces"], summary["pauses"], summary["total_ns"]) == (1, 60, 90 * MS)


def test_files_that_are_numbered_by_process_are_separate_traces():
    sgen_file("log.100", [1])
    sgen_file("log.101", [2])
    with_pauses("trace.7", 3)
    with_pauses("trace.8", 4)
    assert outcome(".")[0]["traces"] == 4


@pytest.mark.parametrize("kind", ["gct", "sgen", "mlpd"])
def test_no_copy_counts_twice(kind):
    if kind == "mlpd":
        shutil.copy(FIXTURES / "mlpd" / "v17.mlpd", "a")
    else:
        with_pauses("a", 1, 2) if kind == "gct" else sgen_file("a", [1, 2])
    alone = query("info", "a")["summary"]["events"]
    os.link("a", "hard")
    Path("soft").symlink_to("a")
    shutil.copy("a", "plain")
    Path("packed.gz").write_bytes(gzip.compress(Path("a").read_bytes()))
    gctrail("convert", "a", "--to", "gct", "-o", "converted.gct")
    done = gctrail("info", ".", "a", "../" + Path.cwd().name, "--format", "json")
    summary = json.loads(done.stdout)["summary"]
    assert (summary["traces"], summary["events"], summary["copies"]) == (1, alone, 6)
    assert b"6 files are copies and are not counted" in done.stderr


@pytest.mark.parametrize("kind", ["sgen", "mlpd"])
def test_a_cut_copy_of_a_file_without_an_id_is_a_copy(kind):
    source = FIXTURES / "mlpd" / "v17.mlpd" if kind == "mlpd" else sgen_file("made", range(1, 9))
    data = source.read_bytes()
    Path("in").mkdir()
    Path("in/whole.gz").write_bytes(gzip.compress(data))
    Path("in/cut").write_bytes(data[: len(data) // 2 + 3])
    Path("in/less.gz").write_bytes(gzip.compress(data[:-3]))
    summary, _ = outcome("in", status=3)
    assert summary["total_ns"] == query("pauses", source)["summary"]["total_ns"]
    assert [process["trace"] for process in summary["processes"]] == ["in/whole.gz"]
    assert files(summary) == {
        (trace, status) for trace in ("in/cut", "in/less.gz") for status in ("copy", "damaged")
    }


def test_equal_files_that_are_unusable_are_each_named():
    with_pauses("good.gct", 1)
    for name in "a.gct", "b.gct":
        Path(name).write_text("not a trace\n" * 20)
    assert files(outcome(".", status=3)[0]) == {("./a.gct", "unusable"), ("./b.gct", "unusable")}


def test_an_intact_copy_is_preferred_to_a_cut_one():
    script = Script()
    for second in range(6):
        script.pause(second * 1000 * MS, MS).say("flush")
    data = script.record("whole.gct").read_bytes()
    Path("cut.gct").write_bytes(data[:-200])
    summary, _ = outcome(".", status=3)
    assert (summary["pauses"], summary["damaged"]) == (6, False)
    assert files(summary) == {("./cut.gct", "copy"), ("./cut.gct", "damaged")}


def busy_second(script, chance, second):
    """Adds a pause, and 10 KB of events that do not compress."""
    script.pause(second * 1000 * MS, (second + 1) * MS)
    for _ in range(600):
        script.emit("alloc", chance.getrandbits(64), chance.getrandbits(64), 8)
    return script


@pytest.mark.parametrize(
    "limit, saved_at", [("0", (3, 9)), ("256KiB", (3, 12, 18, 24, 30)), ("256KiB", (3,))], ids=str
)
def test_saves_of_one_recording_count_each_entry_once(limit, saved_at):
    chance = random.Random(SEED)
    script = Script(f"level=objects,limit={limit}")
    with script.running("live.gct"):
        for second in range(36):
            busy_second(script, chance, second).send()
            if second in saved_at:
                gctrail("save", "live.gct", "-o", f"{second}.gct")
        paths = sorted(Path().glob("*.gct"))
        seen = {duration for path in paths for duration in milliseconds(path)}
        assert (len(seen) == 36) == (len(saved_at) > 1)
        assert (len(milliseconds("live.gct")) == 36) == (limit == "0")
        assert milliseconds(".") == sorted(seen)
        summary, notices = outcome(".")
        assert any("the size limit has removed" in line for line in notices) == (len(seen) < 36)
        (process,) = summary["processes"]
        assert (process["trace"], process["ending"]) == ("./live.gct", "recording")
        (row,) = query("pauses", ".", "--by", "process")["rows"]
        assert row["pauses"] == len(seen)
        found = (query("grep", path, "--event", "alloc")["rows"] for path in paths)
        entries = {row["entry"] for rows in found for row in rows}
        assert query("allocs", ".")["summary"]["count"] == len(entries)


def test_traces_are_closed_only_if_each_is():
    with Script().pause(MS, MS).running("live.gct"):
        gctrail("save", "live.gct", "-o", "saved.gct")
    Script().pause(MS, MS).say("kill").record("killed.gct")
    assert outcome("saved.gct", with_pauses("closed.gct", 1))[0]["closed"] is True
    assert outcome("saved.gct", "killed.gct")[0]["closed"] is False


def test_a_copy_of_a_trace_that_is_left_out_is_still_a_copy():
    with_pauses("main.gct", 1, script=Script().name_thread("Main"))
    shutil.copy(with_pauses("a.gct", 2), "b.gct")
    summary, _ = outcome(".", "--thread", "Main")
    assert files(summary) == {("./a.gct", "left out"), ("./b.gct", "copy")}


def test_a_forked_child_is_a_process_of_its_own():
    Script().pause(MS, MS).say("fork").pause(5 * MS, 2 * MS).record("trace.gct")
    summary, _ = outcome(".")
    parent, child = sorted(summary["processes"], key=lambda process: process["forked_from"] or 0)
    assert child["forked_from"] == parent["pid"] and summary["total_ns"] == 3 * MS


def test_sgen_files_that_begin_alike_are_different_runs():
    start = SGEN.encode([]) + SGEN.encode([Entry("world_stopped")], header=False) * 70_000
    Path("a").write_bytes(start + SGEN.encode(sgen_pauses([1]), header=False))
    Path("b").write_bytes(start + SGEN.encode(sgen_pauses([2]), header=False))
    Path("c").write_bytes(start + SGEN.encode(sgen_pauses([4, 3]), header=False))
    shutil.copy("b", "d")
    Path("earlier").write_bytes(start + SGEN.encode(sgen_pauses([4]), header=False))
    summary, _ = outcome("a", "b", "c", "d", "earlier")
    assert len({process["trace_id"] for process in summary["processes"]}) == 1
    assert (summary["traces"], summary["copies"], summary["total_ns"]) == (3, 2, 10 * MS)


def test_times_apply_to_each_trace_and_entries_to_only_one():
    with_pauses("a.gct", 1, 2, 3)
    sgen_file("b", [4, 5, 6], first_second=0)
    assert milliseconds(".", "--since", "500ms", "--until", "1.5s") == [2, 5]
    assert "numbers its own entries" in complaint("pauses", ".", "--since", 5)
    assert query("pauses", "a.gct", "--by", "process", "--since", 5)["rows"][0]["pauses"] == 2


def test_a_trace_without_a_clock_is_never_counted_as_zero():
    with_pauses("a.gct", 1, 2)
    old = Variant("2013", "lp64")
    Path("old").write_bytes(old.encode([Entry("collection_begin"), Entry("collection_end")] * 9))
    arguments = "a.gct", "old", *old.options
    _, notices = outcome(*arguments)
    assert any(line.startswith("gctrail: old: the pauses of this process") for line in notices)
    rows = query("pauses", *arguments, "--by", "process")["rows"]
    assert [(row["trace"], row["pauses"]) for row in rows] == [("a.gct", 2), ("old", None)]
    summary, notices = outcome(*arguments, "--since", "1s")
    assert (summary["traces"], summary["skipped"], summary["pauses"]) == (1, 1, 1)
    assert notices == ["gctrail: 1 trace is left out: old, because it has no times"]


def test_threads_and_skipped_frames_apply_where_they_match():
    with_pauses("a.gct", 1, script=Script().name_thread("Main"))
    with_pauses("b.gct", 2, script=Script().name_thread("Pool").emit("method_name", 9, "A:B ()"))
    sgen_file("c", [3])
    assert milliseconds(".", "--thread", "Main", "--thread", "Pool") == [1, 2]
    summary, _ = outcome(".", "--thread", "Main")
    assert files(summary) == {("./b.gct", "left out"), ("./c", "left out")}
    assert '"Typo"' in complaint("pauses", ".", "--thread", "Main", "--thread", "Typo")
    _, notices = outcome(".", "--skip-frame", "A:B", "--skip-frame", "Typo")
    assert len(notices) == 1 and '"Typo" matches no function' in notices[0]


def test_the_result_depends_on_neither_the_arguments_nor_the_workers():
    paths = [str(with_pauses(f"{number}.gct", *[1] * (number % 5))) for number in range(24)]
    for command in "info", "pauses":
        outputs = {
            gctrail(command, *order, "--jobs", jobs, "--top", 7, "--format", "json").stdout
            for order, jobs in [(paths, 1), (paths[::-1], 2), (paths[9:] + paths[:9], 8)]
        }
        assert len(outputs) == 1


def test_the_output_never_goes_into_one_of_the_traces():
    with_pauses("a.gct", 1)
    before = with_pauses("b.gct", 2).read_bytes()
    with open("b.gct", "ab") as output:
        assert b"it is the input" in gctrail("info", ".", stdout=output, status=2).stderr
    assert Path("b.gct").read_bytes() == before


def test_bad_usage_is_explained():
    with_pauses("in/a.gct", 1)
    with_pauses("in/b.gct", 1)
    assert "--jobs takes a number" in complaint("info", "in", "--jobs", 0)
    assert "--by takes process" in complaint("pauses", "in", "--by", "site")
    assert "only process" in complaint("allocs", "in", "--by", "site,type")
    assert "did you mean `--by site`" in complaint("allocs", "in/a.gct", "Site")
    assert "did you mean `--format json`" in complaint("info", "in", "json")
    assert "it is a directory" in complaint("leaks", "in")
    assert "read several as one" in complaint("check", "in/a.gct", "in/b.gct")
