"""Tests `save`, and how it finds a process's trace. tests/recorder/test_save.c has the races."""

import gzip
import os
import resource
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import format_model
from boehm import needs, needs_boehm
from harness import BUILD, GCTRAIL, SANITIZERS, gctrail, marked, not_sanitized, query, wait_until
from heap_model import Recording, by_type, listeners
from mono import needs_mono
from recorded import Names, events
from script import MS, PROGRAM, Script

RUNNING = b"saved while the program was still running"
NATIVE = BUILD / "tests" / "native"
HOST = shlex.quote(str(PROGRAM))

pytestmark = pytest.mark.skipif("thread" in SANITIZERS, reason="TSan delivers signals elsewhere")


def summary(trace):
    return query("info", trace)["summary"]


@contextmanager
def running(*command, **options):
    """Yields a process that ends when its input does."""
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, **options) as process:
        yield process


def under_record(*command, options=""):
    arguments = [GCTRAIL, "record", *options.split(), "--", *command]
    return running(*arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def tell(process, *lines):
    process.stdin.write("".join(f"{line}\n" for line in lines).encode())
    process.stdin.flush()


def has_events(trace, count):
    return Path(trace).exists() and summary(trace)["events"] >= count


def scripted(script=None, trace="trace.gct", before=()):
    return (script or Script().pause(MS, MS)).running(trace, before)


def saved_pid(argument):
    gctrail("save", argument, "-o", "saved.gct")
    return summary("saved.gct")["pid"]


def refusal(*arguments, **options):
    return gctrail("save", *arguments, status=2, **options).stderr.decode()


def test_a_saved_copy_is_closed_and_says_that_the_program_ran_on():
    script = Script().pause(MS, MS).at(5 * MS).emit("world_stopping", 1)
    with scripted(script) as process:
        assert gctrail("save", process.pid, "-o", "é saved.gct").stderr == b""
        live = events()
        trace_id = format_model.read("trace.gct").preamble.trace_id
    assert events(trace="é saved.gct") == live
    assert Path("é saved.gct").stat().st_mode & 0o777 == 0o600
    plainly = format_model.read("é saved.gct")
    assert (plainly.damage, plainly.preamble.state) == ([], format_model.CLOSED)
    assert plainly.preamble.trace_id == trace_id
    gctrail("convert", "é saved.gct", "--to", "gct", "-o", "converted.gct")
    gctrail("save", "é saved.gct", "-o", "again.gct")
    for trace in "é saved.gct", "converted.gct", "again.gct":
        facts = summary(trace)
        assert facts["ending"] == "closed" and facts["closed"] and facts["copied_while_running"]
        assert RUNNING in gctrail("pauses", trace).stderr
        assert [row["duration_ns"] for row in query("pauses", trace)["rows"]] == [MS]
    assert not summary("trace.gct")["copied_while_running"]


def test_a_snapshot_that_was_being_taken_is_passed_over():
    recording = Recording()
    for count in 10, 20, 30:
        recording.snapshot(listeners(count))
    heap = listeners(40)
    with scripted(recording.begin().contents(heap, list(heap.types)[:5])) as process:
        gctrail("save", process.pid, "-o", "saved.gct")
    shown = query("heap", "saved.gct")
    assert shown["summary"]["complete"] and by_type(shown, "count")["Ticket"] == 30
    assert by_type(query("leaks", "saved.gct"), "count") == {"Ticket": 30}


def test_segments_that_cannot_be_copied_are_read_in_place_but_not_saved_or_followed():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    with scripted(Script("limit=1M").pause(MS, MS)) as process:
        assert len(query("pauses", "trace.gct", preexec_fn=limit_files)["rows"]) == 1
        assert "File too large" in refusal(process.pid, "-o", "saved.gct", preexec_fn=limit_files)
        for follower in ["top"], ["grep", "--follow"]:
            done = gctrail(*follower, process.pid, status=3, preexec_fn=limit_files)
            assert b"File too large" in done.stderr


def test_a_plain_copy_says_what_it_is():
    with scripted():
        shutil.copy("trace.gct", "copy.gct")
        Path("copy.gz").write_bytes(gzip.compress(Path("trace.gct").read_bytes(), 1))
        gctrail("convert", "trace.gct", "--to", "gct", "-o", "converted.gct")
        live = events()
    for trace in "copy.gct", "copy.gz", "converted.gct":
        assert (summary(trace)["ending"], summary(trace)["closed"]) == ("copied", False)
        assert b"`gctrail save`" in gctrail("info", trace).stderr
        assert events(trace=trace) == live
    gctrail("save", "copy.gz", "-o", "saved.gct")
    assert RUNNING in gctrail("info", "saved.gct").stderr


@pytest.mark.parametrize("ending", ["closed", "killed"])
def test_a_trace_that_has_ended_keeps_its_ending(ending):
    script = Script().pause(MS, MS)
    trace = (script.say("kill") if ending == "killed" else script).record()
    gctrail("save", "-", "-o", "saved.gct", input=trace.read_bytes())
    facts = summary("saved.gct")
    assert (facts["ending"], facts["copied_while_running"]) == (ending, False)
    assert events(trace="saved.gct") == events(trace=trace) != []


def test_a_damaged_trace_stays_marked():
    trace = Script().pause(MS, MS).say("flush").pause(5 * MS, MS).record()
    trace.write_bytes(trace.read_bytes()[:-10])
    assert b"cut short" in gctrail("save", trace, "-o", "saved.gct", status=3).stderr
    assert summary("saved.gct")["damaged"] and len(query("pauses", "saved.gct")["rows"]) == 1


def test_no_trace_is_lost():
    with scripted() as process, scripted(trace="other.gct"):
        os.symlink("trace.gct", "link.gct")
        assert "it is the input" in refusal(process.pid, "-o", "link.gct")
        assert "a process is recording to it" in refusal(process.pid, "-o", "other.gct")
        assert "cannot write -" in refusal(process.pid, "-o", "-")
        assert "with -o" in refusal(process.pid)
        assert saved_pid(process.pid) == process.pid != saved_pid("other.gct")
        assert summary("saved.gct.old")["pid"] == process.pid
    gctrail("convert", "trace.gct", "--to", "sgen-v2", "-o", "trace.bin")
    assert "gctrail convert" in refusal("trace.bin", "-o", "new.gct")
    assert not list(Path().glob(".gctrail-*")) and not Path("new.gct").exists()


def test_the_id_may_be_that_of_a_script_that_has_only_just_started():
    """`record` starts only after `save` has."""
    os.mkfifo("go")
    script = f"read line <go; {shlex.quote(str(GCTRAIL))} record -- {HOST}; :"
    with running("sh", "-c", script, stdout=subprocess.DEVNULL) as shell:
        with subprocess.Popen([GCTRAIL, "save", str(shell.pid), "-o", "saved.gct"]) as save:
            Path("go").write_text("\n")
        assert save.returncode == 0
        assert summary("saved.gct")["pid"] == summary("trace.gct")["pid"]


def test_a_reader_of_a_trace_is_not_recorded():
    with scripted(), open("trace.gct", "r+b") as trace:
        reader = subprocess.Popen(["sleep", "100"], stdin=trace)
        try:
            assert "is not being recorded" in refusal(reader.pid, "-o", "saved.gct")
        finally:
            reader.kill()
            reader.wait()
    assert f"no process {reader.pid}" in refusal(reader.pid, "-o", "saved.gct")


def test_several_recordings_are_listed():
    with under_record("sh", "-c", f"exec 3<&0; {HOST} <&3 & {HOST}; wait") as record:
        wait_until(lambda: len(list(Path().glob("trace*.gct"))) == 2)
        said = refusal(record.pid, "-o", "saved.gct")
        for trace in Path().glob("trace*.gct"):
            assert f"{summary(trace)['pid']}  {PROGRAM}  ({trace.resolve()})" in said


def test_a_parent_comes_before_its_workers():
    with under_record(PROGRAM) as record:
        tell(record, *Script().pause(MS, MS).say("fork").pause(5 * MS, MS).say("flush").lines)
        wait_until(lambda: any(has_events(trace, 5) for trace in Path().glob("trace.*.gct")))
        (worker,) = Path().glob("trace.*.gct")
        assert saved_pid(record.pid) == summary("trace.gct")["pid"]
        assert saved_pid(summary(worker)["pid"]) == summary(worker)["pid"]
        shutil.copy(worker, "copy.gct")
    assert summary("copy.gct")["ending"] == "copied"


def test_a_trace_that_was_renamed_and_then_deleted():
    with scripted() as process:
        os.rename("trace.gct", "line\nfeed.gct")
        assert saved_pid(process.pid) == process.pid
        os.remove("line\nfeed.gct")
        assert saved_pid(process.pid) == process.pid


def test_a_file_with_a_number_as_its_name():
    with scripted() as process:
        other = summary(Script().pause(MS, MS).record(str(process.pid)))["pid"]
        assert f"write ./{process.pid}" in gctrail("save", process.pid, "-o", "a").stderr.decode()
        assert summary("a")["pid"] == process.pid and saved_pid(f"./{process.pid}") == other
    assert saved_pid(process.pid) == other


def test_a_process_in_a_container():
    os.mkdir("private")
    unshare = ["unshare", "--mount", "--pid", "--fork", *["--map-root-user"] * (os.geteuid() != 0)]
    before = [*unshare, "sh", "-c", 'mount -t tmpfs none private && exec "$0"']
    if subprocess.run([*before, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces are forbidden here")
    with scripted(trace="private/trace.gct", before=before) as process:
        assert saved_pid(process.pid) == 1 and os.listdir("private") == []


@not_sanitized
def test_a_program_that_has_closed_its_descriptors():
    program = f"""
import ctypes, os
ctypes.CDLL("{BUILD}/lib/libgctrail.so").gct_start_sized(None, 0, True)
os.closerange(3, 1 << 16)
print(os.getpid(), flush=True)
os.read(0, 1)"""
    with under_record(sys.executable, "-c", program) as record:
        assert int(record.stdout.readline()) == saved_pid(record.pid)


def test_a_process_that_we_may_not_look_at():
    """A process that is not dumpable is as hidden as another user's."""
    set_dumpable = 4
    program = f"import ctypes; ctypes.CDLL(None).prctl({set_dumpable}, 0); print(); input()"
    with running(sys.executable, "-uc", program, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        command = [GCTRAIL, "save", str(process.pid), "-o", "saved.gct"]
        if os.geteuid() == 0:
            command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]
        done = subprocess.run(command, capture_output=True, text=True)
        tell(process, "")
    assert done.returncode == 2 and f"no permission to look at process {process.pid}" in done.stderr


def test_native_names_outlast_the_files(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    shutil.copy(NATIVE / "red.so", ".")
    host = NATIVE / "native-host"
    with under_record(host, "linger", "./red.so", options="--cpu=1000") as record:
        # The first process ends once its child has done the work, and the child then waits.
        record.wait()
        (trace,) = Path().glob("trace.*.gct")
        gctrail("save", summary(trace)["pid"], "-o", "saved.gct")
        shutil.copy(trace, "plain.gct")
    gctrail("record", "--cpu=1000", "-o", "ended.gct", "--", host, "./red.so")
    for named in "ended.gct", "saved.gct":
        gctrail("save", named, "-o", "again.gct")
        assert events(trace="again.gct") == events(trace=named)
    gctrail("save", "plain.gct", "-o", "named.gct")
    os.remove("red.so")
    for trace in "saved.gct", "named.gct":
        names = Names(trace)
        assert "spin_red" in {names.running(row) for row in events("cpu_sample", trace=trace)}


@marked(needs_mono)
def test_a_mono_service_under_a_limit(exe):
    options = "--heap=request --limit 8M"
    with under_record("mono", exe("server"), options=options) as record:
        for _ in range(8):
            tell(record, "add 20000", "collect 1")
            record.stdout.readline(), record.stdout.readline()
        assert b"gctrail snapshot PID" in gctrail("heap", "trace.gct", status=2).stderr
        gctrail("snapshot", record.pid)
        tell(record, "collect 1")
        record.stdout.readline()
        gctrail("save", record.pid, "-o", "saved.gct")
    heap = query("heap", "saved.gct")["rows"]
    assert [row["count"] for row in heap if row["type"] == "Item"] == [160000]
    assert "Item" in [row["type"] for row in query("survivors", "saved.gct")["rows"]]
    assert "Item" in [row["type"] for row in query("leaks", "saved.gct")["rows"]]
    # The last collection came just before the save, and must be in it.
    ends = events("collection_end", trace="saved.gct")
    assert ends == events("collection_end")[: len(ends)]
    assert ends[-1]["entry"] > events("snapshot_end", trace="saved.gct")[-1]["entry"]
    assert not events("teardown", trace="saved.gct")


@marked([*needs_boehm, needs("guile"), not_sanitized])
def test_guile_keeps_the_names_of_its_sites(guile_environment):
    Path("hoard.scm").write_text(
        "(define (hoard n) (if (zero? n) '() (cons (make-vector 500) (hoard (1- n)))))\n"
        "(define kept (hoard 5000)) (display 1) (newline) (force-output) (read-char)\n"
    )
    shutil.copy(shutil.which("guile"), "own-guile")
    with under_record("./own-guile", "hoard.scm") as record:
        record.stdout.readline()
        gctrail("save", record.pid, "-o", "saved.gct")
    for name in "own-guile", "hoard.scm":
        os.remove(name)
    assert "hoard" in query("allocs", "saved.gct", "--by", "site")["rows"][0]["site"]
