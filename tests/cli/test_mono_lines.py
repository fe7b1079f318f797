"""Tests the files, lines and roles that the Mono module gives to frames."""

import os
import random
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, SEED, gctrail, query
from mono import WORKLOADS, compile_cs, marked_lines, needs_mono, record
from recorded import Names, events

pytestmark = needs_mono

SOURCE = WORKLOADS / "lines.cs"
AT = marked_lines(SOURCE)
EXPECTED = {
    **{name: AT[name] for name in ("Plain", "InInlined", "InIterator", "InLambda", "InChain")},
    **{name: AT[name] for name in ("AfterAwait", "Refusal")},
    "InArray[]": AT["InArray"],
    **{f"InGeneric<{t}>": AT["InGeneric"] for t in ("System.Int32", "System.String", "Plain")},
    "InPair<System.String,System.Decimal>": AT["InPair"],
    "InPair<Plain,System.String>": AT["InPair"],
    "Elsewhere": ("/generated/page.aspx", 7000),
}
NO_LINES = dict.fromkeys(EXPECTED)

GAC = Path("/usr/lib/mono/gac")
CECIL = [*GAC.glob("Mono.Cecil/0.11*/*.dll"), *GAC.glob("*.SymbolWriter/4*/*.dll")]
REFERENCES = [f"-r:{path}" for path in CECIL]
needs_cecil = pytest.mark.skipif(len(CECIL) != 2, reason="Mono.Cecil is not installed")
FORMATS = ["mdb", pytest.param("beside", marks=needs_cecil)]


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Returns a function that copies the program, with symbols of some form, to this folder."""
    root = tmp_path_factory.mktemp("lines")
    original = root / "mdb" / "lines.exe"
    converter = root / "mdb-to-pdb.exe"
    original.parent.mkdir()
    compile_cs(SOURCE, original, "-debug")

    def copy(form):
        if not converter.exists() and form != "mdb":
            compile_cs(WORKLOADS / "mdb-to-pdb.cs", converter, *REFERENCES)
        if not (root / form).exists():
            (root / form).mkdir()
            command = ["mono", converter, original, root / form / "lines.exe", form]
            subprocess.run(command, check=True, env={"PATH": os.environ["PATH"]})
        shutil.copytree(root / form, ".", dirs_exist_ok=True)
        return Path("lines.exe.mdb" if form == "mdb" else "lines.pdb")

    return copy


def samples(*types):
    options = [word for name in types for word in ("--type", name)]
    return query("grep", "trace.gct", "--event", "alloc_sample", *options)["rows"]


def allocating_lines():
    names = Names()
    found = {(row["type"], [*names.lines(row), None][0]) for row in samples(*EXPECTED)}
    assert len(found) == len(EXPECTED), found
    return dict(found)


def lacking_symbols():
    return [Path(event["path"]).name for event in events("missing_names") if event["cause"] == 3]


@pytest.mark.parametrize("form", [*FORMATS, pytest.param("embedded", marks=needs_cecil)])
def test_each_allocation_has_its_line(built, form):
    built(form)
    assert record("--stacks all", "lines.exe").stderr == b""
    assert allocating_lines() == EXPECTED
    assert lacking_symbols() == []
    [sample] = samples("InChain")
    assert Names().lines(sample) == [AT["InChain"], AT["Chained"], AT["Allocate"]]
    rows = query("allocs", "trace.gct", "--by", "line")["rows"]
    shown = {(row["site"], (row["file"], row["line"])) for row in rows}
    assert ("Lines:Async ()", AT["AfterAwait"]) in shown
    assert ("Lines:Generic<Plain> ()", AT["InGeneric"]) in shown


def test_precompiled_code_has_lines(built):
    built("mdb")
    subprocess.run(["mono", "--aot", "lines.exe"], check=True)
    record("--stacks all", "lines.exe")
    assert allocating_lines() == EXPECTED


def test_a_handler_that_the_compiler_added_has_no_line(built):
    built("mdb")
    record("--stacks all", "lines.exe", "fail")
    names = Names()
    assert names.lines(samples("Refusal")[0])[0] == AT["Fail"]
    [holder] = samples("TaskExceptionHolder")
    assert names.lines(holder) == [AT["Failed"]]


def test_an_iterator_is_created_at_its_first_line(built):
    built("mdb")
    record("--stacks all", "-O=-inline", "lines.exe")
    names = Names()
    for name in "Iterator", "Repeat":
        [sample] = samples(f"Lines.<{name}>*")
        assert names.lines(sample)[0] == AT[name]


def test_the_thread_pools_boxes_are_not_charged_to_the_allocator(built):
    built("mdb")
    record("--stacks all", "lines.exe")
    sites = {row["site"] for row in query("allocs", "trace.gct", "--by", "site")["rows"]}
    assert not [site for site in sites if "gc_alloc" in site or "(wrapper alloc)" in site]


def test_locks_handles_and_throws_have_lines(built):
    built("mdb")
    record("--stacks all", "lines.exe", "contend")
    names = Names()
    for kind, mark in (
        ("monitor_contended", "Lock"),
        ("handle_created", "Handle"),
        ("exception_throw", "Refusal"),
    ):
        assert [AT[mark]] in [names.lines(event)[:1] for event in events(kind)], kind
    thrown = query("report", "trace.gct")["summary"]["exceptions"]
    assert AT["Refusal"] in [(row["file"], row["line"]) for row in thrown]


def test_cpu_samples_have_lines_even_after_a_kill(built):
    built("mdb")
    record("--level gc --cpu=1000", "lines.exe", "burn", status=-signal.SIGKILL)
    names = Names()
    lines = Counter(
        tuple(map(names.line, sample["methods"][:2]))
        for sample in events("cpu_sample")
        if names.running(sample) == "Lines:Spin"
    )
    assert lines[AT["Hot"], AT["Spin"]] > 0.9 * lines.total()


def test_the_programs_own_stack_traces_do_not_change(built):
    built("mdb")
    for options in [], ["--debug"]:
        command = [*options, "lines.exe", "describe"]
        alone = subprocess.run(["mono", *command], capture_output=True, check=True)
        done = record("--stacks all --cpu", *command)
        assert (done.stdout, done.stderr) == (alone.stdout, b"")
        assert (b"lines.cs" in alone.stdout) == bool(options)
        assert allocating_lines() == EXPECTED


def test_a_freed_table_of_sequence_points_does_no_harm():
    counts = subprocess.check_output([BUILD / "tests" / "stale-sequence-points"])
    assert counts.split() == [b"2", b"2", b"0", b"0", b"0", b"0"]


def test_the_user_is_told_why_another_version_of_mono_gives_no_lines(built):
    built("mdb")
    record("", "lines.exe")
    assert events("language") == []
    version = query("info", "trace.gct")["summary"]["runtime"].removeprefix("Mono ")
    other = "5" + version[1:]
    runtime = Path(shutil.which("mono")).read_bytes()
    Path("mono").write_bytes(runtime.replace(version.encode(), other.encode()))
    Path("mono").chmod(0o755)
    gctrail("record", "--stacks", "all", "--", "./mono", "lines.exe")
    assert allocating_lines() == NO_LINES
    told = f"from Mono {other} are missing: gctrail can find source lines only in Mono 6"
    assert told in gctrail("allocs", "trace.gct").stderr.decode()


def test_lines_stay_right_when_domains_come_and_go(built, exe):
    built("mdb")
    Path("moved.cs").write_text("\n" * 1000 + SOURCE.read_text())
    compile_cs("moved.cs", "moved.exe", "-debug")
    record("--stacks all", exe("unloading"), "lines.exe", "moved.exe")
    names = Names()
    moved = str(Path("moved.cs").resolve()), AT["Plain"][1] + 1000
    assert [names.lines(sample)[0] for sample in samples("Plain")] == [AT["Plain"], moved] * 3
    assert lacking_symbols() == ["unloading.exe"]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("fault", ["missing", "stale", "cut", "foreign", "pipe"])
def test_unusable_symbols_give_no_lines_and_no_message(built, form, fault):
    symbols = built(form)
    contents = bytearray(symbols.read_bytes())
    symbols.unlink()
    if fault == "stale":
        # The id of the build follows the signature, or is the first stream.
        stream = int.from_bytes(contents[contents.find(b"#Pdb") - 8:][:4], "little")
        contents[16 if form == "mdb" else stream] ^= 1
    if fault == "pipe":
        os.mkfifo(symbols)
    elif fault != "missing":
        other = {"cut": contents[: len(contents) // 2], "foreign": b"Microsoft C/C++ MSF 7.00" * 9}
        symbols.write_bytes(other.get(fault, contents))
    done = record("--stacks all", "lines.exe")
    assert (done.stdout, done.stderr) == (b"", b"")
    assert allocating_lines() == NO_LINES
    assert lacking_symbols() == ["lines.exe"]


@pytest.mark.parametrize("form", FORMATS)
def test_damaged_symbols_do_no_harm(built, exe, form):
    symbols = built(form)
    choices = random.Random(SEED)
    copies = [Path(f"copy{number}") for number in range(5)]
    for folder in copies:
        contents = bytearray(symbols.read_bytes())
        for _ in range(choices.choice([3, 30])):
            contents[choices.randrange(32, len(contents))] = choices.choice([0, 1, 0x7F, 0xFF])
        folder.mkdir()
        shutil.copy("lines.exe", folder)
        (folder / symbols).write_bytes(contents)
    done = record("--cpu", exe("unloading"), *(folder / "lines.exe" for folder in copies))
    assert (done.stdout, done.stderr) == (b"", b"")
    assert len(events("domain_unload_end")) >= 3 * len(copies)


def test_a_limit_bounds_the_lines():
    body = "sink = new byte [1];\n" * 1500
    Path("long.cs").write_text(f"class P {{ static object sink; static void Main () {{{body}}} }}")
    compile_cs("long.cs", "long.exe", "-debug")
    record("--stacks all --limit 128K", "long.exe")
    assert len(events("source_line")) == 1024
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert {row["site"]: row["count"] for row in rows}["P:Main ()"] == 1500


def test_monos_report_shows_methods_and_not_lines():
    body = "sink = new P ();\n" * 3
    Path("three.cs").write_text(f"class P {{ static object sink; static void Main () {{{body}}} }}")
    compile_cs("three.cs", "three.exe", "-debug")
    record("--level objects --stacks all --calls=program", "three.exe")
    text = gctrail("mprof-report", "--traces", "--reports=alloc", "trace.gct").stdout.decode()
    [traces] = re.findall(r"^ +48 +3 +16 P\n((?:\t.*\n)+)", text, re.M)
    assert re.findall(r"(\d+) bytes from", traces) == ["48"] and "\tP:Main ()\n" in traces


@needs_cecil
def test_the_assembly_says_whose_code_a_method_is():
    compile_cs(WORKLOADS / "namespaces.cs", "namespaces.exe", *REFERENCES)
    record("--stacks all", "namespaces.exe")
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    sites = {row["type"]: row["site"] for row in rows}
    assert sites["System.Shop.Basket"] == "System.Shop.Till:Open ()"
    assert sites["Mono.Cecil.ModuleDefinition"] == "Namespaces:Main ()"
    types = {event["vtable"]: event["name"] for event in events("type_name")}
    roles = {types[event["vtable"]]: event["role"] for event in events("type_role")}
    assert (roles["System.Shop.Basket"], roles["Mono.Cecil.ModuleDefinition"]) == (1, 2)
    assert lacking_symbols() == ["namespaces.exe"]


@pytest.mark.skipif(not shutil.which("xbuild"), reason="xbuild is not installed")
def test_a_tool_of_the_platform_is_charged_in_its_own_libraries():
    namespace = "http://schemas.microsoft.com/developer/msbuild/2003"
    Path("empty.proj").write_text(f'<Project xmlns="{namespace}"><Target Name="A"/></Project>')
    gctrail("record", "--stacks", "all", "--", "xbuild", "empty.proj")
    rows = query("allocs", "trace.gct", "--by", "site")["rows"]
    [site] = [row["site"] for row in rows if row["type"] == "Microsoft.Build.BuildEngine.Target"]
    assert site.startswith("Microsoft.Build.BuildEngine.")
    assert not any(row["site"].startswith("System.Xml.") for row in rows)
    assert {event["package"] for event in events("missing_names")} <= {"mono-dbg"}
