"""Compares `gctrail sgen-grep-binprot` with Mono's own readers, and converts real traces."""

import csv
import hashlib
import subprocess
from pathlib import Path

import pytest
from harness import CORPUS, SHARED, for_each, gctrail, needs_corpus, query
from sgen_model import TABLES, Variant

pytestmark = needs_corpus
SGEN = CORPUS / "sgen"
HEAVY = CORPUS / "heavy"


def manifest(path):
    if not path.exists():
        return []
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def plain_bytes(path):
    if path.suffix != ".zst":
        return path.read_bytes()
    return subprocess.run(["zstd", "-dc", path], check=True, stdout=subprocess.PIPE).stdout


def label(row):
    return f"{row['file']} {row['reader']} {row['arguments'][:40]}"


ROWS = [row for row in manifest(SGEN / "MANIFEST.tsv") if not row["status"].startswith("bug")]
WHOLE = {row["file"]: row for row in ROWS if not row["file"].startswith("damaged")}
WHOLE = [row for name, row in WHOLE.items() if (SGEN / name).stat().st_size > 0]
HEAVY_ROWS = manifest(HEAVY / "MANIFEST.tsv")
HEAVY_TRACES = manifest(HEAVY / "TRACES.tsv")


def named(row):
    if row["dialect"] == "-":
        return []
    return ["--dialect", row["dialect"], "--layout", row["layout"]]


def drop_in(row, path, *more, **options):
    words = [] if row["arguments"] == "-" else row["arguments"].split()
    words = [path if word == "{}" else word for word in words]
    reader = row["reader"].removesuffix("+B1")
    status = 3 if row["status"] == "partial" else int(row["exit"])
    return gctrail("sgen-grep-binprot", "--reader", reader, *more, *words, status=status, **options)


@for_each("row", ROWS, label)
def test_manifest_row(row):
    path = SGEN / row["file"]
    expected = plain_bytes(SGEN / row["expected"])
    with path.open("rb") as file:
        done = drop_in(row, path, stdin=file)
    assert done.stdout == expected
    assert (b"offset" in done.stderr) if done.returncode else (done.stderr == b"")
    assert drop_in(row, path, *named(row), input=plain_bytes(path)).stdout == expected


@for_each("row", [r for r in ROWS if r in WHOLE or "odd" in r["file"]], label)
def test_the_same_text_from_the_trace_as_gct(row):
    gctrail("convert", SGEN / row["file"], *named(row), "--to", "gct", "-o", "t.gct")
    done = drop_in(row, "t.gct", "-i", "t.gct")
    assert done.stdout == plain_bytes(SGEN / row["expected"])


@for_each("row", WHOLE, lambda row: row["file"])
def test_round_trip(row):
    original = plain_bytes(SGEN / row["file"])
    gctrail("convert", SGEN / row["file"], *named(row), "--to", "gct", "-o", "t.gct")
    gctrail("convert", "t.gct", "--to", "sgen-" + row["dialect"], "-o", "back")
    variant = Variant(row["dialect"], row["layout"])
    assert Path("back").read_bytes() == variant.without_padding(original)


@for_each("row", WHOLE, lambda row: row["file"])
def test_detection_is_right_or_asks(row):
    done = gctrail("info", SGEN / row["file"], "--format", "json", status=None)
    if row["dialect"] in ("2013", "3.4") and done.returncode == 2:
        assert b"2013 (lp64), 3.4 (lp64)" in done.stderr and b"--dialect" in done.stderr
    else:
        found = query("grep", SGEN / row["file"])["rows"]
        assert found == query("grep", SGEN / row["file"], *named(row))["rows"]


@for_each(
    "row",
    [r for r in ROWS if r["arguments"] == "--pause-times" and r["file"].startswith("real")],
    label,
)
def test_pauses_agree_with_monos_reader(row):
    lines = [line.split() for line in plain_bytes(SGEN / row["expected"]).splitlines()]
    rows = query("pauses", SGEN / row["file"])["rows"]
    assert [(r["generation"], r["duration_ns"], r["start_ns"]) for r in rows] == [
        (int(line[1]), int(line[4]) * 100, int(line[5]) * 100) for line in lines
    ]


@pytest.mark.parametrize(
    "name, status, message",
    [
        ("empty", 2, "it is empty"),
        ("garbage", 2, "not a .gct or SGen trace"),
        ("version-3", 2, "format version"),
        ("bad-magic", 2, "header is damaged"),
        ("word-size-2", 2, "header is damaged, at offset 13"),
        ("cut-in-header", 2, "cut short"),
        ("cut-after-id", 3, "offset 783: the file is cut short"),
        ("cut-in-payload", 3, "offset 783: the file is cut short"),
        ("unknown-id", 3, "offset 783: an entry has an unknown id"),
        ("2014-cut", 3, "cut short"),
    ],
)
def test_damaged_files(name, status, message):
    for command in ("info", "grep", "pauses"):
        done = gctrail(command, SGEN / "damaged" / f"{name}.bin", status=status)
        assert message in done.stderr.decode()


def test_killed_traces_are_not_called_closed():
    for path in (SGEN / "real").glob("*.bin"):
        assert query("info", path)["summary"]["closed"] == ("killed" not in path.name), path


def test_our_tables_are_the_specifications():
    for path in (SHARED / "formats" / "sgen").glob("*.tsv"):
        assert (TABLES / path.name).read_bytes() == path.read_bytes()


@for_each("trace", HEAVY_TRACES, lambda trace: trace["file"])
def test_heavy_manifest(trace):
    Path("t.bin").write_bytes(plain_bytes(HEAVY / trace["file"]))
    rows = [r for r in HEAVY_ROWS if r["file"] == trace["file"] and "-v " not in r["arguments"]]
    assert rows
    for row in rows:
        words = [] if row["arguments"] == "(none)" else row["arguments"].split()
        text = gctrail("sgen-grep-binprot", "--reader", row["reader"], "-i", "t.bin", *words).stdout
        kind, _, expected = row["expected"].partition(":")
        if kind == "file":
            assert text == (HEAVY / expected).read_bytes(), label(row)
        else:
            assert hashlib.sha256(text).hexdigest() == expected.split()[0], label(row)


@for_each(
    "trace", [t for t in HEAVY_TRACES if t["file"].startswith("ok-")], lambda t: t["file"]
)
def test_heavy_traces_are_small_as_gct_and_come_back(trace):
    gctrail("convert", HEAVY / trace["file"], "--to", "gct", "-o", "t.gct")
    assert Path("t.gct").stat().st_size <= 3.5 * int(trace["entries"])
    gctrail("convert", "t.gct", "--to", "sgen-v1", "-o", "back")
    assert hashlib.sha256(Path("back").read_bytes()).hexdigest() == trace["raw_sha256"]


@pytest.mark.parametrize("name", ["2012-lp64", "2014-lp64", "4.0-lp64", "4.4-i386"])
def test_a_short_start_is_never_read_as_another_dialect(name):
    data = (SGEN / "synthetic" / f"{name}.bin").read_bytes()
    options = Variant(*name.split("-")).options
    for length in range(1, 130):
        guessed = gctrail("grep", "-", input=data[:length], status=None)
        if guessed.returncode != 2:
            told = gctrail("grep", "-", *options, input=data[:length], status=guessed.returncode)
            assert guessed.stdout == told.stdout, length
