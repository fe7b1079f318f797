"""Tests the options, the output file and the messages of `gctrail record`."""

import os
import re
import shlex
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from boehm import needs_boehm
from harness import EXAMPLE, GCTRAIL, gctrail, marked, query

PROGRAM = [EXAMPLE, "--threads", 1, "--steps", 200]


def record(*options, **run_options):
    return gctrail("record", *options, "--", *PROGRAM, **run_options)


def summary(trace="trace.gct"):
    return query("info", trace)["summary"]


def test_it_is_silent_and_leaves_one_private_file():
    assert record().stderr == b""
    assert os.listdir() == ["trace.gct"]
    assert stat.S_IMODE(os.stat("trace.gct").st_mode) == 0o600
    assert summary()["level"] == "sampled" and summary()["closed"]


def test_options_reach_the_recorder_in_any_letter_case():
    gctrail(
        "RECORD",
        "--level",
        "Objects",
        "--stacks=ALL",
        "--order",
        "EXACT",
        "--on-full",
        "Drop",
        *PROGRAM,
    )
    found = summary()
    assert [found[key] for key in ("level", "stacks", "order", "on_full")] == [
        "objects",
        "all",
        "exact",
        "drop",
    ]


@pytest.mark.parametrize(
    "text, size",
    [
        ("100M", 100 << 20),
        ("100MiB", 100 << 20),
        ("100 mb", 100 << 20),
        ("1.5m", 3 << 19),
        ("131072", 128 << 10),
        ("0", None),
    ],
)
def test_sizes(text, size):
    record("--limit", text)
    assert summary()["limit"] == size


@pytest.mark.parametrize(
    "words, settings, mono_options",
    [
        ("--cpu", "cpu=100,", ""),
        ("--cpu=250 -o --calls", "output=--calls,cpu=250,", ""),
        ("--level gc --calls --cpu", "level=gc,calls=all,cpu=100,", " -O=-aot"),
        ("--calls=T:A,-M:A:B --call-depth 4", r"calls=T:A\,-M:A:B,call-depth=4,", " -O=-aot"),
    ],
)
def test_calls_and_cpu_may_go_without_a_value(words, settings, mono_options):
    script = 'printf "%s\\n" "$GCTRAIL" "$MONO_ENV_OPTIONS" "$0"'
    done = gctrail("record", *words.split(), "sh", "-c", script, "--cpu")
    variable, options, argument = done.stdout.decode().splitlines()
    assert variable.startswith(settings) and argument == "--cpu"
    assert options in ("", "--profile=gctrail" + mono_options)


@pytest.mark.parametrize(
    "words, said",
    [
        (["--cpu=5000"], b"a rate of up to 1000"),
        (["--calls="], b"calls must be all, off, or a filter"),
        (["--call-depth", "3"], b"--call-depth needs --calls"),
    ],
)
def test_wrong_settings_for_calls_and_cpu_are_refused(words, said):
    assert said in record(*words, status=2).stderr and os.listdir() == []


def test_options_override_the_variable(monkeypatch):
    monkeypatch.setenv("GCTRAIL", "level=gc,order=exact,output=mine.gct")
    record("--level", "objects")
    assert (summary("mine.gct")["level"], summary("mine.gct")["order"]) == ("objects", "exact")
    monkeypatch.setenv("GCTRAIL", "off")
    record()
    assert summary()["closed"]
    monkeypatch.setenv("GCTRAIL", "levle=gc")
    assert b"levle" in record(status=2).stderr


@pytest.mark.parametrize(
    "name",
    [
        "with space.gct",
        "a,b=c.gct",
        "é日本.gct",
        "back\\slash,",
        " lead",
        "no-suffix",
        "-dash.gct",
        os.fsdecode(b"latin\xe9.gct"),
    ],
)
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_awkward_paths(name, locale, monkeypatch):
    monkeypatch.setenv("LC_ALL", locale)
    os.mkdir("földer, one")
    monkeypatch.chdir("földer, one")
    assert record(f"--output={name}").stderr == b""
    assert os.listdir() == [name]
    assert b"closed" in gctrail("info", "--", name).stdout


def test_the_programs_arguments_and_streams_are_its_own():
    arguments = ["--", "--help", "-o", "", "two words", "é"]
    for separator in [], ["--"]:
        done = gctrail(
            "record",
            *separator,
            "sh",
            "-c",
            'cat; printf "[%s]" "$@"; echo e >&2',
            "sh",
            *arguments,
            input=b"in\0\xff",
        )
        assert done.stdout == b"in\0\xff" + "".join(f"[{a}]" for a in arguments).encode()
        assert done.stderr.startswith(b"e\n")


def test_nothing_was_recorded():
    done = gctrail("record", "--", "true")
    assert done.stderr.count(b"\n") == 1 and b"nothing was recorded" in done.stderr
    assert os.listdir() == []


def test_a_stale_trace_is_named_and_kept():
    record()
    old = Path("trace.gct").read_bytes()
    shutil.copy("trace.gct", "trace.123.gct")
    message = gctrail("record", "--", "true").stderr
    assert b"nothing was recorded" in message and b"trace.gct is not from this run" in message
    assert b"trace.123.gct" not in message and Path("trace.gct").read_bytes() == old
    assert record("--level", "gc").stderr == b""
    assert summary()["level"] == "gc"


def test_a_record_inside_another_replaces_its_own_output():
    gctrail(
        "record",
        "--",
        "sh",
        "-c",
        'for level in objects gc; do "$0" record -o inner.gct --level $level "$@"; done',
        GCTRAIL,
        *PROGRAM,
    )
    assert sorted(os.listdir()) == ["inner.gct", "inner.gct.old"]
    assert [summary(name)["level"] for name in ("inner.gct", "inner.gct.old")] == ["gc", "objects"]


def test_many_processes_are_listed():
    done = gctrail("record", "--", "sh", "-c", 'for i in $(seq 13); do "$@"; done', "sh", *PROGRAM)
    assert len(os.listdir()) == 13
    lines = done.stderr.decode().splitlines()
    assert lines[0] == f"gctrail: recorded trace.gct ({EXAMPLE} --threads 1 --steps 200)"
    pids = [int(re.search(r"trace\.(\d+)\.gct ", line)[1]) for line in lines[1:-1]]
    assert len(pids) == 10 and pids == sorted(pids)
    assert "2 more" in lines[-1]
    advice = shlex.split(lines[-1].split(" run gctrail ")[1])
    assert len(query(*advice)["rows"]) == 13


@marked(needs_boehm)
@pytest.mark.parametrize(
    "arguments, shown",
    [
        (["--shard", "7"], "--shard 7"),
        (["\x1b[2J", "é"], "\\u001b[2J é"),
        (["é" * 200], "é" * 146 + "..."),
        (["--Password", "hunter2"], "..."),
        (["Server=db;Pwd=hunter2"], "..."),
        (["postgres://app:hunter2@db/shop"], "..."),
    ],
    ids=["plain", "control", "long", "option", "connection", "url"],
)
def test_the_list_has_each_command_but_no_credential(arguments, shown):
    Path("forks.c").write_text(
        "#include <gc.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
        "int main(void) { GC_INIT(); GC_gcollect(); fork(); GC_gcollect(); wait(0); }"
    )
    subprocess.run(["cc", "forks.c", "-lgc", "-o", "auth-server"], check=True)
    first, child = gctrail("record", "./auth-server", *arguments).stderr.decode().splitlines()
    assert first == f"gctrail: recorded trace.gct (./auth-server {shown})"
    assert child.endswith(f".gct (./auth-server {shown}, forked from {summary()['pid']})")


def test_a_link_is_followed():
    Path("target.gct").touch()
    os.symlink("target.gct", "link.gct")
    record("-o", "link.gct")
    assert os.path.islink("link.gct") and summary("target.gct")["closed"]


@pytest.mark.parametrize(
    "output",
    [
        "missing/t.gct",
        "folder",
        "fifo",
        "dangling",
        "file/t.gct",
        "/dev/null",
        "/proc/t.gct",
        "x" * 300,
    ],
    ids=lambda output: output[:20],
)
def test_an_unusable_output_gives_one_message_and_the_program_runs(output):
    os.mkdir("folder")
    os.mkfifo("fifo")
    os.symlink("nowhere", "dangling")
    Path("file").touch()
    done = gctrail("record", "-o", output, "--", "sh", "-c", "echo ran; exit 5", status=5)
    assert done.stdout == b"ran\n"
    assert done.stderr.count(b"\n") == 1 and f"cannot write {output}".encode() in done.stderr
    assert sorted(os.listdir()) == ["dangling", "fifo", "file", "folder"]


@pytest.mark.parametrize(
    "words",
    [
        ["./input"],
        ["input"],
        ["cat", "input"],
        ["cat", "alias"],
        ["cat", "--file=input"],
        ["cat", "-r:input"],
    ],
)
def test_an_input_is_not_replaced(words):
    Path("input").write_text("#!/bin/sh\n")
    os.chmod("input", 0o755)
    os.link("input", "alias")
    assert b"would replace" in gctrail("record", "-o", "input", "--", *words, status=2).stderr


def test_a_program_on_the_path_is_not_replaced(monkeypatch):
    os.mkdir("bin")
    shutil.copy(EXAMPLE, "bin/tool")
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    gctrail("record", "-o", "bin/tool", "--", "tool", status=2)


@pytest.mark.parametrize("stream", ["stdin", "stdout", "stderr"])
def test_a_redirected_stream_is_not_replaced(stream):
    Path("data").write_bytes(b"precious")
    with open("data", "a+b") as file:
        record("-o", "data", status=2, **{stream: file})
    assert Path("data").read_bytes().startswith(b"precious")


@pytest.mark.parametrize("owner", ["$$", "1"], ids=["ours", "another's"])
def test_systemds_sockets_and_watchdog_reach_the_program(owner):
    manager = f'export LISTEN_PID={owner} WATCHDOG_PID={owner} LISTEN_PIDFDID=77; exec "$@"'
    service = "echo $$ $LISTEN_PID $WATCHDOG_PID ${LISTEN_PIDFDID-unset}"
    command = ["sh", "-c", manager, "sh", GCTRAIL, "record", "--", "sh", "-c", service]
    pid, *seen = subprocess.check_output(command, text=True).split()
    assert seen == ([pid, pid, "unset"] if owner == "$$" else ["1", "1", "77"])
