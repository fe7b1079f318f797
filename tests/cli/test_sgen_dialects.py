"""Compares every SGen dialect, layout and byte order with the model, on seeded random files."""

import random
from pathlib import Path

import pytest
from harness import SEED, gctrail, query
from sgen_model import VARIANTS, heap_base, listing, random_entries, since


@pytest.fixture(params=VARIANTS, ids=str)
def variant(request):
    return request.param


@pytest.fixture
def rng(variant):
    return random.Random(f"{SEED} {variant}")


@pytest.fixture
def entries(variant, rng):
    made = random_entries(variant, rng, 400)
    Path("t.bin").write_bytes(variant.encode(made, padding=0xA5))
    return made


def test_the_drop_in_prints_what_the_model_does(variant, rng, entries):
    def some(count, spread):
        return [heap_base(variant) + rng.randrange(0, spread, 4) for _ in range(count)]

    for every in (False, True):
        addresses = some(rng.choice([0, 1, 8]), 8192)
        vtables = some(rng.choice([0, 3]), 128) if since(variant.dialect, "3.4") else []
        start = rng.choice([0, 1, 200])
        words = ["-c", "-s", start, *(["--all"] if every else []), *map(hex, addresses)]
        words += [word for vtable in vtables for word in ("-v", hex(vtable))]
        done = gctrail("sgen-grep-binprot", "--reader", variant.reader, "-i", "t.bin", *words)
        assert done.stdout == listing(variant, entries, addresses, vtables, every, True, start)


def test_events_have_the_entries_values(variant, entries):
    def plain(value):
        return int(value, 16) if isinstance(value, str) else int(value)

    rows = query("grep", "t.bin", "--dialect", variant.dialect)["rows"]
    assert [(r["entry"], r["event"], r["worker"]) for r in rows] == [
        (number, entry.name, entry.worker) for number, entry in enumerate(entries)
    ]
    for row, entry in zip(rows, entries):
        assert {f: plain(row[{"new": "new_"}.get(f, f)]) for f in entry.values} == entry.values


def test_to_gct_and_back_gives_the_same_bytes(variant, entries):
    gctrail("convert", "t.bin", *variant.options, "--to", "gct", "-o", "t.gct")
    done = gctrail("convert", "t.gct", "--to", "sgen-" + variant.dialect, "-o", "back")
    assert Path("back").read_bytes() == variant.encode(entries)
    assert b"left out" not in done.stderr


def test_a_cut_file_without_a_header_is_read_right_or_asked_about(variant, rng, entries):
    whole = rng.randrange(300, 400)
    while not entries[whole].values:
        whole -= 1
    offset = len(variant.encode(entries[:whole], header=False))
    Path("cut").write_bytes(variant.encode(entries, header=False)[: offset + 3])
    done = gctrail("grep", "cut", "--format", "csv", status=None)
    if done.returncode == 2:
        assert (variant.dialect, variant.layout) in [("2013", "lp64"), ("3.4", "lp64")]
        assert f"{variant.dialect} ({variant.layout_name})" in done.stderr.decode()
    else:
        named = gctrail("grep", "cut", "--format", "csv", *variant.options, status=3)
        assert (done.returncode, done.stdout) == (3, named.stdout)
        assert done.stdout.count(b"\n") == 1 + whole
        assert f"offset {offset}: the file is cut short" in done.stderr.decode()
