"""Tests the names of Nix's allocations, CPU samples and snapshots, on Debian's Nix 2.8."""

import collections
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from boehm import assert_unchanged, needs, needs_boehm, record
from boehm_programs import build_library
from harness import ROOT, gctrail, not_sanitized, query
from recorded import events

pytestmark = [*needs_boehm, needs("nix-instantiate"), pytest.mark.extended]

SOURCES = ROOT / "tests" / "cli" / "programs" / "nix"
EVALUATE = ["nix-instantiate", "--store", "dummy://", "--eval"]
MERGE = "mergeAll at merge.nix:6"
FEW, MANY = "few at in_step.nix:4", "many at in_step.nix:5"


@pytest.fixture(autouse=True)
def own_home(boehm_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NIX_STATE_DIR", str(tmp_path / "nix"))
    monkeypatch.setenv("NIX_CONFIG", "build-users-group =\nsubstituters =")


def evaluate(options, source):
    record(options, *EVALUATE, SOURCES / source)


def allocations(*options):
    return query("allocs", "trace.gct", "--top", "all", *options)["rows"]


def shares():
    """Returns each site's share of the bytes."""
    sizes = collections.Counter()
    for row in allocations("--by", "site"):
        sizes[row["site"]] += row["bytes"]
    return collections.Counter({site: size / sizes.total() for site, size in sizes.items()})


def top_site():
    return shares().most_common(1)[0][0]


def live_objects():
    return {row["type"]: row["count"] for row in query("heap", "trace.gct", "--top", "all")["rows"]}


def limit_stack():
    """Keeps Nix from raising the limit to 64 MiB, and from filling memory if there is none."""
    resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))


def assert_same_failure(options, *arguments, **run_options):
    command = [*EVALUATE, *arguments]
    plain = subprocess.run(command, capture_output=True, timeout=120, **run_options)
    done = record(options, *command, status=plain.returncode, **run_options)
    assert plain.returncode != 0 and done.stdout == plain.stdout
    assert re.sub(rb"gctrail: recorded .*\n", b"", done.stderr) == plain.stderr
    return plain.stderr


@pytest.mark.parametrize("options", ["", "--level objects --stacks all", "--limit 16MiB"])
def test_the_site_is_the_line_of_the_operator(options):
    evaluate(options, "merge.nix")
    top = allocations("--by", "line")[0]
    assert (top["site"], top["file"], top["line"]) == (MERGE, str(SOURCES / "merge.nix"), 6)
    assert allocations()[0]["type"] == f"{MERGE} (attribute set)"
    assert shares()[MERGE] > 0.9


def test_a_thunk_is_charged_where_it_is_written():
    evaluate("", "lazy.nix")
    found = shares()
    assert found["make at lazy.nix:6"] == pytest.approx(0.6, abs=0.05)
    assert found["settings.web.lists at lazy.nix:9"] == pytest.approx(0.3, abs=0.05)
    assert found["small at lazy.nix:12"] == pytest.approx(0.1, abs=0.05)


def test_a_stack_shows_the_builtin_and_the_demand():
    evaluate("", "lazy.nix")
    assert allocations("--by", "stack")[0]["stack"][:5] == [
        "builtins.concatLists",
        "make at lazy.nix:6",
        "(top level) at lazy.nix:15",
        "builtins.length",
        "force at lazy.nix:14",
    ]


def test_a_delayed_call_is_charged_to_its_function():
    Path("map.nix").write_text(
        "let pair = { a = 1; b = 2; };\n"
        "  f = { a, b }: a;\n"
        "  results = map f (builtins.genList (_: pair) 1000);\n"
        "in builtins.deepSeq [ f results ] 1"
    )
    record("--level objects", *EVALUATE, "map.nix")
    counts = {row["type"]: row["count"] for row in allocations()}
    assert counts["f at map.nix:2 (environment)"] == 1000


def test_start_up_is_one_site():
    record("--level objects", *EVALUATE, "--expr", "{ a = 1; }")
    assert top_site() == "[Nix start-up]"
    assert not any("nix::" in site for site in shares())


def test_a_loop_in_step_with_the_free_lists():
    evaluate("", "in_step.nix")
    sizes = {row["type"]: row["bytes"] for row in allocations()}
    few, many = (sizes[f"{site} (thunk, batch)"] for site in (FEW, MANY))
    assert few / (few + many) == pytest.approx(4 / 14, abs=0.06)


def test_every_construct_has_its_own_line():
    evaluate("--level objects", "syntax.nix")
    lines = (SOURCES / "syntax.nix").read_text().splitlines()
    planted = {number for number, line in enumerate(lines, 1) if "genList id" in line}
    found = {row["line"] for row in allocations("--by", "line") if row["bytes"] >= 800000}
    assert found == planted


def test_nixpkgs_lib_is_skipped_however_deep_it_goes():
    Path("lib").mkdir()
    Path("lib/deep.nix").write_text(
        "let down = n: if n == 0 then builtins.genList (i: i) 300000 else seq (up n) (up n);\n"
        "  up = n: down (n - 1);\n"
        "  seq = a: b: b;\n"
        "in down"
    )
    Path("main.nix").write_text("let\nmine = import ./lib/deep.nix 60;\nin builtins.length mine")
    record("", *EVALUATE, "main.nix")
    assert top_site() == "down at deep.nix:1"
    Path("lib/minver.nix").write_text('"2.3"')
    record("", *EVALUATE, "main.nix")
    assert top_site() == "mine at main.nix:2"
    assert "(more library frames)" in allocations("--by", "stack")[0]["stack"]


def test_the_text_of_an_expression_is_not_taken_for_a_path():
    text = b"/* private */ let\nlist = builtins.genList (i: i) 100000; in builtins.length list"
    record("", *EVALUATE, "-", input=text)
    assert top_site() == "list at (stdin):2"
    record("", *EVALUATE, "--expr", text.decode())
    assert top_site() == "list at (string):2"


def test_an_expression_that_is_given_in_the_root_folder_is_the_users():
    program = "\nlet list = builtins.genList (i: i) 300000;\nin builtins.length list"
    record("", "env", "--chdir=/", *EVALUATE, "--expr", program)
    assert top_site() == "list at (string):2"
    assert {event["role"] for event in events("source_line") if event["file"] == "(string)"} == {1}


def test_an_expression_that_is_built_into_nix_is_a_librarys():
    Path("fetch.nix").write_text('(import <nix/fetchurl.nix> { url = "file:///none"; }).name')
    record("--level objects", *EVALUATE, "fetch.nix")
    assert {event["role"] for event in events("source_line") if event["file"] == "(string)"} == {2}


def test_nix_env_and_nix_eval():
    Path("set.nix").write_text(
        "let package = name: builtins.seq\n"
        "  (builtins.genList (i: i) 100000)\n"
        '  (derivation { inherit name; system = "x86_64-linux"; builder = "/bin/sh"; });\n'
        'in { a = package "a-1"; b = package "b-1"; }'
    )
    new = ["nix", "--extra-experimental-features", "nix-command", "--offline", "eval", "a.name"]
    for command in ["nix-env", "-qa"], new:
        assert_unchanged("--heap", [*command, "--store", "dummy://", "-f", "set.nix"])
        assert top_site() == "package at set.nix:2"


@not_sanitized
def test_cpu_samples_have_lines():
    program = "let\nfib = n:\nif n < 2 then n else fib (n - 1) + fib (n - 2);\nin fib 28"
    record("--cpu=1000", *EVALUATE, "--expr", program)
    rows = query("cpu", "trace.gct", "--by", "line", "--top", "all")["rows"]
    assert [row["line"] for row in rows if row["line"] and row["file"] == "(string)"][0] == 3


@pytest.mark.parametrize("options", ["--heap", "--heap=exit --level gc"])
def test_the_last_snapshot_has_what_the_evaluation_held(options):
    evaluate(options, "merge.nix")
    top = query("heap", "trace.gct")["rows"][0]
    # The first `//` returns its right side, and the others make sets of 2 to 1,500 attributes. Each
    # round also makes a set of one, which is garbage unless the stack still happens to hold it.
    assert top["type"] == f"{MERGE} (attribute set)" and 1500 <= top["count"] <= 1510
    assert top["bytes"] == pytest.approx(sum(16 + 24 * n for n in range(1, 1501)), abs=400)


def test_a_failed_evaluation_has_a_last_snapshot():
    program = (SOURCES / "merge.nix").read_text().replace("+ fib 20", '+ fib 20 + throw "no"')
    Path("merge.nix").write_text(program)
    assert_same_failure("--heap=exit", "merge.nix")
    assert live_objects()[f"{MERGE} (attribute set)"] >= 1500


def test_skip_frame_applies_to_snapshots():
    evaluate("--heap=exit", "merge.nix")
    top = query("heap", "trace.gct", "--skip-frame", "mergeAll")["rows"][0]
    assert top["type"] == "all at merge.nix:7 (attribute set)"


def test_kinds_of_value_and_thunks_by_position():
    evaluate("--heap=exit", "kinds.nix")
    found = live_objects()
    assert found["record at kinds.nix:4 (attribute set)"] == 3000
    assert found["record at kinds.nix:5 (thunk)"] == 3000
    assert found["method at kinds.nix:6 (function)"] == 3000
    assert found["texts at kinds.nix:9 (string)"] in range(700, 705)
    assert found["triples at kinds.nix:10 (list)"] == 501
    assert found["pending at kinds.nix:11 (delayed call)"] == 900
    assert found["attribute set value"] in range(3000, 3010)
    assert found["environment"] in range(3000, 3100)


def test_caught_exceptions_leave_no_frames_behind():
    program = """let
      fail = n: if n == 0 then throw "no" else assert n != 7; [ n n n ] ++ fail (n - 1);
      tries = builtins.genList (i: (builtins.tryEval (fail (i / 10))).success) 100;
      after = builtins.genList (i: i) 300000;
    in builtins.deepSeq tries (builtins.length after)"""
    assert_unchanged("--cpu=1000", [*EVALUATE, "--expr", program])
    stack = allocations("--by", "stack")[0]["stack"]
    assert stack[:2] == ["builtins.genList", "after at (string):4"]
    assert not any("fail" in frame or "tries" in frame for frame in stack)


@pytest.mark.parametrize(
    "program, message",
    [
        ('let f = n: if n == 0 then throw "no" else { a = f (n - 1); }.a; in f 5', b"error: no"),
        ("assert 1 == 2; 3", b"assertion"),
        ("let x = x + 1; in x", b"infinite recursion"),
        ("{ a = ", b"syntax error"),
    ],
)
def test_errors_are_the_same(program, message):
    assert message in assert_same_failure("--heap --cpu", "--show-trace", "--expr", program)


@not_sanitized
@pytest.mark.parametrize("options", ["", "--heap --cpu=1000"])
def test_a_stack_overflow_is_the_same_and_has_its_site(options):
    program = "let\nf = n: [ n n n ] ++ f (n + 1);\nin f 0"
    message = assert_same_failure(options, "--expr", program, preexec_fn=limit_stack)
    assert b"stack overflow" in message
    assert top_site() == "f at (string):2"


@not_sanitized
def test_recursion_goes_as_deep_as_it_does_unrecorded():
    # Nix prints a line for each 100 levels until its stack overflows.
    program = """let f = n: let next = n + 1; in with { }; assert true;
      if n / 100 * 100 == n then builtins.trace n (1 + f next) else 1 + f next; in f 0"""
    command = [*EVALUATE, "--expr", program]
    plain = subprocess.run(command, capture_output=True, timeout=120, preexec_fn=limit_stack)
    recorded = record("", *command, status=1, preexec_fn=limit_stack)
    assert recorded.stderr.count(b"trace:") >= plain.stderr.count(b"trace:") - 1 > 50


@not_sanitized
@pytest.mark.parametrize("options", ["--cpu", "--heap=1MiB"])
def test_a_filter_runs_in_a_coroutine(options):
    Path("source").mkdir()
    for name in range(20):
        Path(f"source/{name}").touch()
    Path("filter.nix").write_text(
        "let\nwanted = path: type: builtins.length (builtins.genList (i: i) 20000) > 0;\n"
        "in builtins.filterSource wanted ./source"
    )
    store = ["--store", os.path.abspath("store"), "--read-write-mode"]
    assert_unchanged(options, ["nix-instantiate", *store, "--eval", "filter.nix"])
    assert top_site() == "wanted at filter.nix:2"


def test_a_fork():
    program = 'builtins.length (builtins.exec [ "echo" "\\n\\nbuiltins.genList (i: i) 100000" ])'
    allow = ["--option", "allow-unsafe-native-code-during-evaluation", "true"]
    assert_unchanged("--heap", [*EVALUATE, *allow, "--expr", program])
    assert top_site() == "(top level) at (string):3"


def assert_falls_back(problem):
    assert_unchanged("--heap", [*EVALUATE, SOURCES / "merge.nix"])
    assert top_site().startswith("nix::EvalState::allocBindings")
    assert not any("merge.nix" in name for name in live_objects())
    assert problem in gctrail("allocs", "trace.gct").stderr


def test_another_version_gets_native_names_and_a_notice(monkeypatch):
    libraries = subprocess.check_output(["ldd", shutil.which("nix-instantiate")], text=True)
    store = Path(re.search(r"/\S*libnixstore\S*", libraries)[0])
    Path(store.name).write_bytes(store.read_bytes().replace(b"2.8.0\0", b"2.9.0\0"))
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd())
    assert_falls_back(b"Nix 2.9.0")


@not_sanitized
def test_another_layout_gets_native_names_and_a_notice(monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(build_library(SOURCES / "foreign_class.c")))
    assert_falls_back(b"do not have the layout")
