"""Tests that a missing or unreadable trace gets one message, which gives the true cause."""

import bz2
import gzip
import io
import lzma
import os
import resource
import shlex
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from endings import in_namespaces
from harness import BUILD, EXAMPLE, GCTRAIL, gctrail, not_sanitized, query, wait_until

PROGRAM = f"{shlex.quote(str(EXAMPLE))} --threads 1 --steps 200"


def messages(*arguments, **options):
    return gctrail(*arguments, **options).stderr.decode().splitlines()


def on_small_disk(size, script):
    """Records the script onto a tmpfs of this size, and returns the messages of `record`."""
    record = f"{shlex.quote(str(GCTRAIL))} record --cpu -o small/t.gct sh -c {shlex.quote(script)}"
    line = f"mkdir small && mount -t tmpfs -o size={size} none small && {record}"
    done = subprocess.run([*in_namespaces("--mount"), "sh", "-c", line], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode().splitlines()


def test_a_disk_that_is_full_at_the_start_is_reported_once_for_all_processes():
    (message,) = on_small_disk("64K", f"{PROGRAM}; {PROGRAM}; {PROGRAM}")
    assert "not recording" in message and "No space left on device" in message


@not_sanitized
def test_a_disk_that_fills_gives_no_second_message_about_names():
    host = shlex.quote(str(BUILD / "tests" / "native" / "native-host"))
    fill = "cat /dev/zero > small/filler 2> /dev/null || true"
    (message,) = on_small_disk("2200K", f"{host} own flood flood; {fill}")
    assert "recording stopped" in message and "No space left on device" in message


def test_the_cause_arrives_though_the_programs_own_errors_are_discarded():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (message,) = messages("record", "sh", "-c", f"{PROGRAM} 2> /dev/null", preexec_fn=limit_files)
    assert "not recording" in message and "File too large" in message


def record_in_background(script):
    """Records a script whose background process waits for `record` to end. Returns messages."""
    command = [GCTRAIL, "record", "sh", "-c", f"exec 3<&0; {script}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as recording:
        assert recording.wait() == 0
        return recording.communicate()[1].decode().splitlines()


@pytest.mark.parametrize("start", ["", "setsid"])
def test_a_program_that_has_yet_to_start_in_the_background(start):
    script = shlex.quote(f"read line; exec {PROGRAM}")
    (message,) = record_in_background(f"{start} sh -c {script} <&3 &")
    assert "still running in the background" in message and "trace.gct" in message
    wait_until(lambda: query("info", "trace.gct")["summary"]["closed"])


def test_a_program_that_is_recording_in_the_background(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    host = shlex.quote(str(BUILD / "tests" / "native" / "native-host"))
    said = record_in_background(f"{host} linger own")
    (message,) = [line for line in said if " recorded " not in line]
    assert message.endswith("is not finished: its process is still running in the background")


def tar(data):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        member = tarfile.TarInfo("trace.gct")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("trace.gct", data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack, said",
    [
        (lzma.compress, "compressed with xz"),
        (bz2.compress, "compressed with bzip2"),
        (tar, "a tar archive"),
        (lambda data: gzip.compress(tar(data)), "a tar archive"),
        (zipped, "a zip archive"),
        (lambda data: gzip.compress(gzip.compress(data)), "compressed twice"),
    ],
)
def test_an_archive_is_named(pack, said):
    gctrail("record", "sh", "-c", PROGRAM)
    packed = pack(Path("trace.gct").read_bytes())
    Path("packed").write_bytes(packed)
    for words, status in [
        (["info", "packed"], 2),
        (["info", "-"], 2),
        (["pauses", "packed", "--dialect", "2014"], 2),
        (["sgen-grep-binprot", "--all"], 2),
        (["mprof-report", "packed"], 1),
    ]:
        (message,) = messages(*words, input=packed, status=status)
        assert said in message


@pytest.mark.parametrize(
    "option, value",
    [
        ("--heap", "30s"),
        ("--heap", "exit"),
        ("--heap", "100MiB"),
        ("--cpu", "500"),
        ("--calls", "T:Server"),
        ("--calls", "-T:Logger"),
    ],
)
@pytest.mark.parametrize("rest", ["-- echo ran", "echo ran", "--level gc -- echo ran"])
def test_a_value_without_its_equals_sign(option, value, rest):
    (message,) = messages("record", option, value, *rest.split(), status=2)
    assert f"write {option}={value}" in message


def test_a_program_may_be_named_like_a_value(monkeypatch):
    Path("30s").write_text("#!/bin/sh\nexit 7\n")
    os.chmod("30s", 0o755)
    monkeypatch.setenv("PATH", f"{os.getcwd()}:{os.defpath}")
    gctrail("record", "--heap", "30s", status=7)
    assert b"cannot run" in gctrail("record", "--heap", "no-such-program", "x", status=127).stderr


@pytest.mark.parametrize("value", ["100M", "100m", "1.5M"])
def test_minutes_or_megabytes(value):
    (message,) = messages("record", f"--heap={value}", "true", status=2)
    assert "minutes or megabytes" in message and "100min" in message
    gctrail("record", f"--heap={value}in", "true")
