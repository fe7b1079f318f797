"""Tests how the Mono module is loaded, and that it does not change how a program runs or ends."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from harness import GCTRAIL, gctrail, query, traces
from mono import MODULE, needs_mono, record

pytestmark = needs_mono


def victims(trace="trace.gct"):
    rows = query("allocs", trace, "--by", "site")["rows"]
    return [(row["site"], row["count"]) for row in rows if row["type"] == "Victim"]


ALL_VICTIMS = [("Endings:Make ()", 1000)]


@pytest.mark.parametrize(
    "ending, status", [("return", 7), ("exit", 9), ("throw", 1), ("null", 7), ("spawn", 7)]
)
def test_output_and_status_are_unchanged(exe, ending, status):
    plain = subprocess.run(["mono", exe("endings"), ending], input=b"in\n", capture_output=True)
    done = record(
        "--level objects --stacks all", exe("endings"), ending, input=b"in\n", status=status
    )
    programs, _, ours = done.stderr.partition(b"gctrail: ")
    assert (done.returncode, done.stdout, programs) == (plain.returncode, b"out in\n", plain.stderr)
    # After a crash, `record` says in one line that the trace will be kept.
    assert ours.count(b"\n") == ours.count(b"whose process") == (ending == "throw")
    assert victims() == ALL_VICTIMS
    assert query("info", "trace.gct")["summary"]["closed"]
    assert traces() == ["trace.gct"]


@pytest.mark.parametrize(
    "ending, number",
    [("kill", signal.SIGKILL), ("failfast", signal.SIGABRT), ("crash", signal.SIGABRT)],
)
def test_events_and_names_survive_a_violent_end(exe, ending, number):
    record(
        "--level objects --stacks all",
        exe("endings"),
        ending,
        input=b"",
        status=-number,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    )
    assert victims() == ALL_VICTIMS
    info = query("info", "trace.gct")["summary"]
    assert info["ending"] == "killed" and "Main" in [thread["name"] for thread in info["threads"]]


def test_started_by_a_script(exe):
    os.mkdir("elsewhere")
    done = gctrail(
        "record",
        "--stacks",
        "all",
        "--",
        "sh",
        "-c",
        'cd elsewhere && mono "$0" return',
        exe("endings"),
        input=b"",
        status=7,
    )
    assert done.stderr == b"err\n"
    assert victims() == ALL_VICTIMS


@pytest.mark.parametrize("joint", [";", "&"])
def test_started_twice_by_a_script(exe, joint):
    done = gctrail(
        "record",
        "--stacks",
        "all",
        "--",
        "sh",
        "-c",
        f'mono "$0" return {joint} mono "$0" exit; wait',
        exe("endings"),
        input=b"",
    )
    other, first = traces()
    assert first == "trace.gct"
    assert other == f"trace.{query('info', other)['summary']['pid']}.gct"
    for trace in first, other:
        assert victims(trace) == ALL_VICTIMS
        assert trace.encode() in done.stderr


def test_a_script_that_drops_the_variables_is_explained(exe):
    done = gctrail(
        "record",
        "--",
        "sh",
        "-c",
        'LD_LIBRARY_PATH=lib mono "$0" return',
        exe("endings"),
        input=b"",
        status=7,
    )
    assert b"nothing was recorded" in done.stderr and b"LD_LIBRARY_PATH" in done.stderr


def test_the_users_own_options_are_kept(monkeypatch):
    monkeypatch.setenv("MONO_ENV_OPTIONS", "--debug")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/mine")
    done = gctrail(
        "record",
        "--",
        GCTRAIL,
        "record",
        "--",
        "sh",
        "-c",
        'echo "$MONO_ENV_OPTIONS|$LD_LIBRARY_PATH"',
    )
    options, folders = done.stdout.decode().strip().split("|")
    # From a build folder with a space in its path, the Boehm stubs are also found by searching.
    folders = [folder for folder in folders.split(":") if "/platforms/" not in folder]
    assert (options, folders) == ("--debug --profile=gctrail", ["/mine", str(MODULE.parent)])


def by_hand(exe, option, **variables):
    return subprocess.run(
        ["mono", option, exe("endings"), "return"],
        input=b"",
        capture_output=True,
        env={**os.environ, "LD_LIBRARY_PATH": str(MODULE.parent), **variables},
    )


def test_without_record(exe):
    assert by_hand(exe, "--profile=gctrail").returncode == 7
    assert query("info", "trace.gct")["summary"]["level"] == "sampled"
    by_hand(exe, "--profile=gctrail", GCTRAIL="stacks=all,output=own.gct")
    assert victims("own.gct") == ALL_VICTIMS


@pytest.mark.parametrize(
    "option, settings, cause",
    [
        ("--profile=gctrail:level=gc", "level=gc", b"settings go in the variable GCTRAIL"),
        ("--profile=gctrail", "level=all", b"the level must be"),
        ("--profile=gctrail", "off", b"GCTRAIL is off"),
        ("--profile=gctrail", "output=missing/t.gct", b"No such file"),
    ],
)
def test_a_refusal_leaves_the_program_running(exe, option, settings, cause):
    done = by_hand(exe, option, GCTRAIL=settings)
    assert done.returncode == 7 and done.stderr.count(b"gctrail: ") == 1 and cause in done.stderr
    assert traces() == []


def test_loaded_twice_it_records_once(exe):
    record("--stacks all", "--profile=gctrail", exe("endings"), "return", input=b"", status=7)
    assert victims() == ALL_VICTIMS and traces() == ["trace.gct"]


def test_a_program_without_its_module_says_so(exe):
    shutil.copy(GCTRAIL, "alone")
    done = subprocess.run(
        ["./alone", "record", "mono", exe("endings"), "return"], input=b"", capture_output=True
    )
    assert done.returncode == 7 and b"no Mono module" in done.stderr
