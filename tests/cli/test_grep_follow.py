"""Tests `grep --follow` on a running recorder, which the test drives through a pipe."""

import contextlib
import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import FIXTURES, GCTRAIL, gctrail, query, wait_until
from script import MS, Script, small_program

TRACE = "live é.gct"


@pytest.fixture
def start():
    """Starts processes, and ends those that the test leaves running."""
    with contextlib.ExitStack() as stack:

        def start_process(*command, **options):
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), **options))
            stack.callback(process.kill)
            return process

        yield start_process


@pytest.fixture
def program(request):
    """A running recorder, whose settings are the test's indirect parameter."""
    script = Script(getattr(request, "param", ""))
    with script.running(TRACE) as process:
        yield script
        process.kill()


def end(program):
    program.process.stdin.close()
    assert program.process.wait() == 0


class Follower:
    """Runs `grep --follow`, and returns once it has searched the events so far and is waiting."""

    def __init__(self, start, *arguments, target=TRACE, name="follower"):
        self.out, self.err = Path(name + ".out"), Path(name + ".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = start(
                GCTRAIL, "grep", "--follow", target, *arguments, stdout=out, stderr=err
            )
        wait_until(self.is_waiting)

    def is_waiting(self):
        # A follower asks for a watch just before its first sleep, and may get none.
        folder = Path("/proc", str(self.process.pid))
        if self.process.poll() is not None:
            return True
        with contextlib.suppress(OSError):
            links = [os.readlink(link) for link in (folder / "fd").iterdir()]
            return "anon_inode:inotify" in links or "poll" in (folder / "wchan").read_text()
        return False

    def await_lines(self, count):
        wait_until(lambda: self.out.read_text().count("\n") >= count)

    def end(self, status=0):
        assert self.process.wait(timeout=100) == status, self.err.read_text()
        return self.out.read_text(), self.err.read_text()


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def filled_cells(text):
    rows = csv.DictReader(text.splitlines())
    return [{key: cell for key, cell in row.items() if cell} for row in rows]


SEARCHES = [
    [],
    ["--type", "node"],
    ["--type", "Late*", "--all"],
    ["--event", "collection_*,custom"],
    ["0x10008"],
    ["0x10008", "--since", "60"],
    ["--vtable", "0x200", "--thread", "worker"],
    ["--thread", "Main", "--since", "10ms", "--until", "3600s"],
]


def test_the_output_equals_that_for_the_finished_trace(program, start):
    searches = SEARCHES + [["--format", "json"], ["--format", "csv"]]
    searches.append(["--format", "csv", "--event", "alloc"])
    followers = [Follower(start, *words, name=str(i)) for i, words in enumerate(searches)]
    small_program(2, program)
    program.send()
    followers[0].await_lines(len(program.events))
    # The landmark of the next hit lies in an instalment that has no hit.
    program.pause(30 * MS, MS)
    program.send()
    followers[0].await_lines(len(program.events))
    program.thread(1).name_thread("Worker").emit("type_name", 0x200, "Latecomer")
    program.emit("alloc", 0x10000, 0x200, 16).emit("custom", 0x10, 0x200, 0.5, -1, "a\nb")
    program.send()
    end(program)
    for words, follower in zip(searches, followers):
        out, err = follower.end()
        expected = gctrail("grep", TRACE, *words).stdout.decode()
        assert expected and err.endswith("the program has ended its recording\n")
        if words == ["--format", "json"]:
            assert objects(out) == json.loads(expected)["rows"]
        elif words == ["--format", "csv"]:
            assert filled_cells(out) == filled_cells(expected)
        else:
            assert out == expected, words
    assert 'no type is named "Late*" yet' in followers[2].err.read_text()
    assert 'no thread is named "worker" yet' in followers[6].err.read_text()


def test_a_backlog_gets_the_names_that_were_defined_after_it(program, start):
    program.emit("alloc", 0x1000, 0x200, 16)
    # So many blocks are more than one instalment.
    for size in range(1100):
        program.emit("heap_size", size).say("flush")
    program.name_thread("Late").emit("type_name", 0x200, "Latecomer")
    program.send()
    words = ["--type", "Latecomer", "--thread", "Late", "--event", "alloc", "--top", 1]
    out, err = Follower(start, *words, "--format", "json").end()
    assert [(row["entry"], row["type"]) for row in objects(out)] == [(0, "Latecomer")]
    assert err == ""


def test_a_process_is_followed_by_its_id_until_it_is_killed(program, start):
    words = ["--event", "heap_size", "--thread", "nobody"]
    unmatched = Follower(start, *words, name="unmatched")
    follower = Follower(start, "--format", "json", target=program.process.pid)
    program.emit("heap_size", 1)
    program.send()
    follower.await_lines(1)
    os.unlink(TRACE)
    program.emit("heap_size", 2).say("kill")
    program.send()
    out, err = follower.end()
    assert [row["size"] for row in objects(out)] == [1, 2]
    assert "the program was killed" in err
    assert 'no thread was named "nobody"' in unmatched.end()[1]


def test_top_and_until_end_it_while_the_program_runs_on(program, start):
    bounds = [["--top", 2], ["--until", 1], ["--until", "1000s"]]
    followers = [Follower(start, *words, name=str(i)) for i, words in enumerate(bounds)]
    program.pause(500_000 * MS, MS)
    # Nothing is committed later than this, so only the follower's own clock can end the last one.
    program.at(1_000_900 * MS).emit("heap_size", 1)
    program.send()
    for words, follower in zip(bounds, followers):
        assert follower.end() == (gctrail("grep", TRACE, *words).stdout.decode(), "")
    assert program.process.poll() is None


def test_an_interrupt_or_a_closed_pipe_ends_it_quietly(program, start):
    program.emit("heap_size", 1)
    program.send()
    for number in signal.SIGINT, signal.SIGTERM:
        # A shell makes its background jobs ignore interrupts.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        follower = Follower(start)
        signal.signal(signal.SIGINT, before)
        follower.process.send_signal(number)
        out, err = follower.end()
        assert out.endswith("heap_size size=1\n") and err == ""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    piped = start(GCTRAIL, "grep", "-f", TRACE, **pipes)
    assert b"heap_size" in piped.stdout.readline()
    piped.stdout.close()
    assert piped.wait(timeout=100) == 0 and piped.stderr.read() == b""
    with open("/dev/full", "w") as full:
        assert b"cannot write" in gctrail("grep", "-f", TRACE, stdout=full, status=2).stderr


@pytest.mark.parametrize("program", ["limit=128KiB"], indirect=True)
def test_gaps_are_named(program, start):
    follower = Follower(start, "--format", "json")
    program.emit("heap_size", 1).lose_event()
    program.send()
    follower.await_lines(2)
    follower.process.send_signal(signal.SIGSTOP)
    os.waitpid(follower.process.pid, os.WUNTRACED)
    for i in range(20000):
        program.emit("alloc", i**5 * 0x9E3779B97F4A7C15, i**7 * 0x9E3779B97F4A7C15, 16)
    program.send()
    end(program)
    follower.process.send_signal(signal.SIGCONT)
    out, err = follower.end()
    kept = query("grep", TRACE)["rows"]
    assert objects(out)[2:] == kept
    first = kept[0]["entry"]
    assert "gap: the recorder has dropped 1 event\n" in err
    assert f"removed {first - 2:,} events of entries 2 to {first - 1} before they" in err


def test_a_truncated_trace_is_damaged(program, start):
    follower = Follower(start)
    program.process.send_signal(signal.SIGSTOP)
    os.truncate(TRACE, 0)
    _, err = follower.end(status=3)
    assert "can no longer be followed" in err and "the file is cut short" in err


def test_a_trace_that_is_not_being_recorded_is_searched_once():
    path = small_program().record()
    done = gctrail("grep", "--follow", "-", "--format", "json", input=path.read_bytes())
    assert objects(done.stdout) == query("grep", path)["rows"]
    assert b"there is nothing to follow" in done.stderr
    gctrail("convert", path, "--to", "sgen-v2", "-o", "sgen.bin")
    for other in "sgen.bin", next((FIXTURES / "mlpd").glob("*.mlpd*")):
        done = gctrail("grep", "--follow", other, "--top", 5)
        assert done.stdout == gctrail("grep", other, "--top", 5).stdout != b""
        assert b"does not show whether it is still being written" in done.stderr
    Path("empty.gct").touch()
    assert b"it is empty" in gctrail("grep", "--follow", "empty.gct", status=2).stderr
