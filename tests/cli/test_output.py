"""Tests the text, JSON and CSV formats, and writing them to terminals, pipes and full disks."""

import csv
import io
import os
import pty
import select
import signal
import subprocess
import time
import unicodedata

import pytest

from harness import GCTRAIL, gctrail, query
from script import MS, Script, small_program

REPORTS = [
    ["info"],
    ["grep"],
    ["pauses"],
    ["allocs"],
    ["allocs", "--by", "site"],
    ["allocs", "--by", "thread"],
]

# Each pair is a name, and how a table in the text output shows that name.
NAMES = {
    b"\x1b[2J\x07": r"\u001b[2J\u0007",
    b"two\nlines\r\t": r"two\u000alines\u000d\u0009",
    "\u009b31m\x7f".encode(): r"\u009b31m\u007f",
    "a\u202eb\u2066\u2028".encode(): r"a\u202eb\u2066\u2028",
    "tag\U000e0041".encode(): r"tag\udb40\udc41",
    b"bad\xff\xc3": "bad\ufffd\ufffd",
    b'say "hi", ok; \\': 'say "hi", ok; \\',
    b"=1+1": "=1+1",
    b" @SUM(A1)": " @SUM(A1)",
    b"+x": "+x",
    b"-x": "-x",
    b"%s%n": "%s%n",
    "é日本😀".encode(): "é日本😀",
}


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return small_program(60).record(tmp_path_factory.mktemp("output") / "trace.gct")


@pytest.fixture(scope="module")
def odd_names(tmp_path_factory):
    script = Script("stacks=all")
    for number, name in enumerate(NAMES, 1):
        size = 1000 - number
        script.thread(number % 4).name_thread(name).emit("type_name", number, name)
        script.emit("method_name", number, name).emit("stack_frame", number, 0, number)
        script.emit("alloc", 8, number, size).emit("alloc_sample", 8, number, size, size, number)
    return script.record(tmp_path_factory.mktemp("output") / "names.gct")


def text_of(*arguments):
    return gctrail(*arguments).stdout.decode()


def csv_rows(*arguments):
    return list(csv.DictReader(io.StringIO(text_of(*arguments, "--format", "CSV")), strict=True))


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize("report", REPORTS, ids=" ".join)
def test_csv_agrees_with_json(trace, report):
    rows = query(*report, trace)["rows"]
    table = csv_rows(*report, trace)
    assert len(table) == len(rows) > 0
    for cells, row in zip(table, rows):
        assert cells.keys() >= row.keys()
        for key, cell in cells.items():
            value = row.get(key)
            if isinstance(value, float):
                assert float(cell) == value
            else:
                assert cell == (
                    ""
                    if value is None
                    else str(value).lower()
                    if isinstance(value, bool)
                    else str(value)
                )


def test_text_shows_the_same_figures(trace):
    assert words(text_of("allocs", trace)) == [
        "Objects 3,000",
        "Bytes 93.8 KiB",
        "",
        "Allocations",
        "Bytes Share Objects Type",
        "93.8 KiB 100.0% 3,000 Node",
    ]
    assert {"Estimated yes", "3.75 MiB 100.0% 122,880 Node Tree:Build ()"} <= set(
        words(text_of("allocs", trace, "--by", "site"))
    )
    assert {
        "Pauses 60",
        "Paused for 120 ms",
        "Out of 597 ms",
        "Paused share 20.1%",
        "Longest time to stop 1.00 µs",
        "55 0.005000s 2.00 ms 1.00 µs 0 ns 0 minor",
        "1 30 60.0 ms 2.00 ms 2.00 ms 2.00 ms 2.00 ms",
        "10.0 ms 80.0%",
        "2.00 ms 5.00 ms 60 " + "█" * 40,
    } <= set(words(text_of("pauses", trace)))
    assert {"Events 3,364", "3,000 alloc", "Ending closed"} <= set(words(text_of("info", trace)))
    assert text_of("pauses", trace, "--top", "all").count("or\n") == 60


@pytest.mark.parametrize(
    "ns, shown",
    [
        (999, "999 ns"),
        (1000, "1.00 µs"),
        (9996, "10.0 µs"),
        (999_499, "999 µs"),
        (999_500, "1.00 ms"),
        (7200_000 * MS, "7200 s"),
    ],
)
def test_rounding_of_durations(ns, shown):
    assert f"Longest {shown}" in words(text_of("pauses", Script().pause(0, ns).record()))


@pytest.mark.parametrize("form", ["text", "json", "csv"])
@pytest.mark.parametrize("report", REPORTS, ids=" ".join)
def test_names_stay_inert(odd_names, report, form):
    text = text_of(*report, odd_names, "--format", form).replace("\n", "")
    assert not [c for c in text if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")]


def test_names_keep_their_meaning(odd_names):
    assert [row["type"] for row in query("allocs", odd_names)["rows"]] == [
        name.decode(errors="replace") for name in NAMES
    ]
    lines = text_of("allocs", odd_names).splitlines()[-len(NAMES) :]
    assert all(line.endswith("  " + shown) for line, shown in zip(lines, NAMES.values()))
    assert [row["type"] for row in csv_rows("allocs", odd_names)] == [
        "'" + shown if shown.strip()[0] in "=+-@" else shown for shown in NAMES.values()
    ]
    for name in NAMES:
        found = query("grep", odd_names, "--type", os.fsdecode(name), "--event", "alloc")["rows"]
        assert len(found) == 1


def test_a_name_cannot_pose_as_fields():
    trace = Script().emit("type_name", 1, 'A" size=1 x="\\').emit("alloc", 8, 1, 32).record()
    assert text_of("grep", trace).endswith(r'type="A\" size=1 x=\"\\" size=32' + "\n")


def test_messages_stay_inert():
    assert gctrail("info", "\x1b[2J\n", status=2).stderr.startswith(rb"gctrail: \u001b[2J\u000a: ")


def test_wide_characters_keep_columns_in_line():
    script = (
        Script().name_thread("T").emit("type_name", 1, "日本e\u0301").emit("type_name", 2, "abcde")
    )
    trace = script.emit("alloc", 8, 1, 32).emit("alloc", 8, 2, 32).record()
    narrow, wide = text_of("allocs", trace, "--by", "thread").splitlines()[-2:]
    assert wide.replace("日本e\u0301", "abcde") == narrow


def read_terminal(master):
    text = b""
    while select.select([master], [], [], 60)[0]:
        try:
            text += os.read(master, 65536)
        except OSError:  # reading a pty fails once it is closed
            break
    os.close(master)
    return text


@pytest.mark.parametrize(
    "options, variables, coloured",
    [
        ([], {}, True),
        ([], {"NO_COLOR": ""}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"TERM": "dumb"}, False),
        (["--format", "json"], {}, False),
        (["--format", "csv"], {}, False),
    ],
)
@pytest.mark.parametrize("command", ["pauses", "grep"])
def test_colour_is_for_text_on_a_terminal(trace, command, options, variables, coloured):
    arguments = [command, trace, "--top", "3", *options]
    master, terminal = pty.openpty()
    with subprocess.Popen(
        [GCTRAIL, *arguments], stdout=terminal, env={**os.environ, "TERM": "xterm", **variables}
    ):
        os.close(terminal)
        text = read_terminal(master).replace(b"\r\n", b"\n")
    assert (b"\x1b" in text) == coloured
    for style in b"0", b"1", b"2", b"36":
        text = text.replace(b"\x1b[" + style + b"m", b"")
    assert text == gctrail(*arguments).stdout


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_is_for_a_terminal(trace, on_terminal):
    master, terminal = pty.openpty()
    with subprocess.Popen(
        [GCTRAIL, "grep", trace, "--format", "json"],
        stdout=subprocess.PIPE,
        stderr=terminal if on_terminal else subprocess.PIPE,
        env={**os.environ, "TERM": "xterm"},
    ) as process:
        os.close(terminal)
        # Leave the output unread. The full pipe makes the pass last long enough to show progress.
        select.select([process.stdout], [], [], 60)
        time.sleep(0.4)
        output, errors = process.communicate()
    progress = read_terminal(master)
    assert b"reading" not in output and not errors
    assert (b"reading" in progress and progress.endswith(b"\x1b[K")) == on_terminal


@pytest.mark.parametrize("form", ["text", "json", "csv"])
@pytest.mark.parametrize("command", ["grep", "pauses"])
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(trace, command, form):
    arguments = [command, trace, "--format", form]
    reader, writer = os.pipe()
    os.close(reader)
    assert gctrail(*arguments, stdout=writer, status=-signal.SIGPIPE).stderr == b""
    # Python ignores SIGPIPE, and here the child inherits that.
    assert gctrail(*arguments, stdout=writer, restore_signals=False).stderr == b""
    os.close(writer)
    with open("/dev/full", "wb") as full:
        assert gctrail(*arguments, stdout=full, status=2).stderr == (
            b"gctrail: cannot write the output: No space left on device\n"
        )
