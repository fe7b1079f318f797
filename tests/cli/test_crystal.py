"""Tests the names in traces of Crystal programs, in every kind of build.

The variable GCT_CRYSTAL selects another compiler than the one on the PATH."""

import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from boehm import ADAPTERS, assert_unchanged, needs, needs_boehm, record
from harness import GCTRAIL, ROOT, gctrail, not_sanitized, query, wait_until

CRYSTAL = os.environ.get("GCT_CRYSTAL", "crystal")
PROJECT = ROOT / "tests/cli/workloads/depot"

pytestmark = [*needs_boehm, pytest.mark.extended, not_sanitized, needs(CRYSTAL)]

FLAGS = {
    "default": [],
    "debug": ["--debug"],
    # Newer compilers prefer lld, which cuts the name of an inherited method from its symbol.
    "bare": ["--no-debug", "--link-flags=-fuse-ld=bfd"],
    "release": ["--release"],
    "threads": ["-Dpreview_mt"],
}

# The objects that the program keeps, of the classes that every build can name.
KEPT = {
    "Node": 300_000,
    "Post::Parcel": 300,
    "Post::Card": 100,
    "Post::Letter": 400,
    "Crate": 500,
    "Order": 600,
    "RushOrder": 700,
    "Hook": 800,
    "Secret": 900,
    "Report": 1,
    "Watcher": 15,
}


def line_of(text, file="depot.cr"):
    lines = (PROJECT / file).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def at(function, text, file="depot.cr"):
    return f"{function} at {Path(file).name}:{line_of(text, file)}"


class Builds:
    """Builds each form of the program once, and records its ordinary run once."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(PROJECT, folder, dirs_exist_ok=True)

    def compile(self, name, *flags, source="depot.cr", **variables):
        environment = {**os.environ, "CRYSTAL_CACHE_DIR": str(self.folder / "cache"), **variables}
        if not (self.folder / name).exists():
            command = [CRYSTAL, "build", *flags, "-o", name, source]
            subprocess.run(command, cwd=self.folder, env=environment, check=True)
        return self.folder / name

    def program(self, build):
        return self.compile(build, *FLAGS[build])

    def trace(self, build):
        path = self.folder / f"{build}.gct"
        if not path.exists():
            assert_unchanged(f"--heap=major -o {path}", [self.program(build)])
        return path

    def lookups(self, build):
        return self.compile(f"lookups-{build}", *FLAGS[build], source="lookups.cr")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    # A project that is itself in lib/NAME/src must not be taken for a shard.
    return Builds(tmp_path_factory.mktemp("crystal") / "lib/depot/src")


def setting(name):
    done = subprocess.run([CRYSTAL, "env", name], stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.strip()


def kept(trace):
    """Counts the objects by class, without type arguments."""
    counts = Counter()
    for row in query("heap", trace, "--top", "all")["rows"]:
        counts[re.sub(r"(?<! )\(.*", "", row["type"])] += row["count"]
    return counts


def allocations(trace):
    return query("allocs", trace, "--by", "site", "--top", "all")["rows"]


def site_of(rows, size):
    (site,) = [row["site"] for row in rows if (row["count"], row["bytes"]) == (1, size)]
    return site


def roots_of(trace, type_name):
    return {row["root"]: row["count"] for row in query("why", trace, type_name)["rows"]}


@pytest.mark.parametrize("build", FLAGS)
def test_a_snapshot_counts_each_class_exactly(builds, build):
    counts = kept(builds.trace(build))
    assert {name: counts[name] for name in KEPT} == KEPT
    assert b"has changed" not in gctrail("heap", builds.trace(build)).stderr
    assert 20_000 <= counts["String"] < 20_100
    # The optimiser gives these two one call of the allocator, which then has no class.
    assert (counts["Circle"], counts["Square"]) == ((0, 0) if build == "release" else (10_000,) * 2)


@pytest.mark.parametrize("build", FLAGS)
def test_a_class_that_is_chosen_at_run_time_gets_no_wrong_name(builds, build):
    counts = kept(builds.trace(build))
    assert counts["Animal"] in (0, 30) and counts["Cat"] in (0, 30, 50, 80)
    assert counts["FAVOURITE"] == 0


@pytest.mark.parametrize("build", ["default", "debug", "release", "threads"])
def test_the_site_is_the_programs_own_line(builds, build):
    rows = allocations(builds.trace(build))
    assert (rows[0]["type"], rows[0]["site"]) == ("Node", at("chain", "Node.new"))
    assert rows[0]["file"] == str(builds.folder / "depot.cr")
    assert at("load", "# the index") in {row["site"] for row in rows}
    assert site_of(rows, 800_000) == at("Report#initialize", "# in the constructor")
    assert site_of(rows, 1_600_000) == at("assortment", "# through the shard")
    # The compiler expands `map` inside `squares`, and forgets the line of the call.
    assert site_of(rows, 2_400_000) == at("squares", "def squares")
    assert sum(row["bytes"] for row in rows if row["site"] == "top level") >= 3_200_000


@pytest.mark.parametrize("build", ["default", "release"])
def test_a_name_in_the_source_gives_the_class_that_it_stands_for_or_none(builds, build):
    done = record("--heap=major", builds.lookups(build))
    classes = {count: name for name, count in kept("trace.gct").items() if " at " not in name}
    expected = {
        101: "Square",
        105: "Net::Conn",
        106: "Net::Client::Reply",
        107: "Shapes::Triangle",
        108: "Product",
        111: "Hidden",
        113: "Geometry::Circle",
    }
    if build == "default":
        expected |= {102: "Held", 103: "Bagged", 104: "Passed", 109: "Back", 110: "Behind"}
        expected |= {112: done.stdout.decode().strip()}
    assert {count: classes[count] for count in range(101, 114) if count in classes} == expected


@pytest.mark.parametrize("build", ["default", "release"])
def test_a_buffer_says_what_it_belongs_to(builds, build):
    record("--heap=major", builds.lookups(build))
    types = {row["type"] for row in query("heap", "trace.gct", "--top", "all")["rows"]}
    for function, text, kind in [
        ("keep", "KEEP << ", "Array buffer"),
        ("top level", "# in a hash", "Hash entries"),
        ("top level", "# in a hash", "Hash indices"),
        ("top level", "# in a deque", "Deque buffer"),
        ("top level", "# at the top level", "buffer"),
    ]:
        assert f"{at(function, text, 'lookups.cr')} ({kind})" in types


def stacks_by_size(trace):
    """Returns the frames from the site outwards, for each object that has a stack to itself."""
    rows = query("allocs", trace, "--by", "stack", "--top", "all")["rows"]
    return {
        row["bytes"]: row["stack"][row["stack"].index(row["site"]):]
        for row in rows
        if row["count"] == 1
    }


@pytest.mark.parametrize("build", ["default", "release"])
def test_a_method_that_yields_has_its_own_frame(builds, build):
    record("--stacks all", builds.lookups(build))
    stacks = stacks_by_size("trace.gct")

    def here(function, text):
        return at(function, text, "lookups.cr")

    caller = here("Ledger#round", "def round")
    assert stacks[100_000][:2] == [here("Ledger#before", "# before its caller"), caller]
    assert stacks[200_000][0] == here("Ledger#round", "# in the block")
    assert stacks[300_000][:2] == [here("Ledger#after", "# after its caller"), caller]
    assert stacks[400_000][:2] == [at("Pool.with_buffer", "400_000", "parts/pool.cr"), caller]
    assert stacks[500_000][0] == here("top level", "# at the top level")
    assert stacks[600_000][:2] == [at("Pool.with_scratch", "600_000", "parts/pool.cr"), "top level"]
    assert stacks[700_000][0] == here("block in top level", "# in a captured block")


@pytest.mark.parametrize("build", ["default", "release"])
def test_without_source_a_method_that_yields_is_not_named_after_its_caller(builds, build):
    shutil.copy(builds.lookups(build), "old")
    os.utime("old", (1, 1))
    record("--stacks all", "./old")
    stacks = stacks_by_size("trace.gct")
    assert stacks[100_000][0] == at("inlined code", "# before its caller", "lookups.cr")
    assert stacks[400_000][0] == at("inlined code", "400_000", "parts/pool.cr")
    assert stacks[200_000][0].endswith(at("round", "# in the block", "lookups.cr"))
    assert stacks[700_000][0] == at("block", "# in a captured block", "lookups.cr")
    assert b"is missing or has changed" in gctrail("allocs", "trace.gct").stderr


def test_without_debug_information_the_site_is_the_programs_method(builds):
    rows = allocations(builds.trace("bare"))
    assert (rows[0]["type"], rows[0]["site"]) == ("Node", "chain")
    assert "load" in {row["site"] for row in rows}
    assert site_of(rows, 800_000) == "Report#initialize"


def test_the_standard_library_is_found_wherever_it_lies(builds):
    standard = Path(setting("CRYSTAL_PATH").split(":")[-1])
    (builds.folder / "standard").symlink_to(standard)
    record("", builds.compile("moved", CRYSTAL_PATH="lib:standard"))
    rows = allocations("trace.gct")
    assert (rows[0]["type"], rows[0]["site"]) == ("Node", at("chain", "Node.new"))
    assert site_of(rows, 2_400_000) == at("squares", "def squares")


@pytest.mark.parametrize("build", FLAGS)
def test_variables_and_fibers_are_roots(builds, build):
    trace = builds.trace(build)
    assert roots_of(trace, "Node") == {"static Store.@@head": 300_000}
    assert roots_of(trace, "Secret") == {"static KEPT": 900}
    assert roots_of(trace, "Watcher") == {
        f"fiber stack spawned at depot.cr:{line_of('spawn(name')}": 12,
        'fiber stack "porter"': 3,
    }


def test_a_debug_build_names_fields(builds):
    trace = builds.trace("debug")
    routes = [row["route"] for row in query("why", trace, "Hash(String, Nil)")["rows"]]
    assert "-> Crate(Int32).@labels.@hash -> Hash(String, Nil)" in routes[0]
    assert ").@entries -> " in query("why", trace, "String")["rows"][0]["route"]


@pytest.mark.parametrize("build, rounds", [("default", 30_000_000), ("release", 200_000_000)])
def test_cpu_time_goes_to_the_method_even_if_it_is_inlined(builds, build, rounds):
    record("--cpu=1000", builds.program(build), "compute", rounds)
    profile = query("cpu", "trace.gct", "--top", "all")
    rows = {row["method"]: row for row in profile["rows"]}
    assert rows["Work#checksum"]["samples"] > profile["summary"]["samples"] / 2
    assert "top level" in rows and not [name for name in rows if name[0] in "*~"]


def test_changed_source_gives_no_class_and_says_why(builds):
    shutil.copy(builds.program("release"), "release")
    source = (builds.folder / "depot.cr").stat()
    os.utime("release", (source.st_atime, source.st_mtime - 1))
    record("--heap=major", "./release")
    counts = kept("trace.gct")
    assert counts["Node"] == 0 and counts[at("chain", "Node.new") + " (normal)"] == 300_000
    assert b"is missing or has changed" in gctrail("heap", "trace.gct").stderr


def test_source_whose_lines_have_moved_is_not_read_even_if_it_is_older(builds):
    program = builds.lookups("release")
    source = builds.folder / "lookups.cr"
    text, before = source.read_text(), source.stat()
    try:
        source.write_text("# One line more\n" + text)
        shutil.copy(program, "copy")
        record("--heap=major", "./copy")
    finally:
        source.write_text(text)
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert b"lookups.cr is missing or has changed" in gctrail("heap", "trace.gct").stderr


@pytest.mark.parametrize("version", [b"9.6.0", b"1.22.", b"1.5.0"])
def test_an_unknown_version_has_native_names_and_says_so(builds, version):
    program, count = re.subn(
        rb"Crystal 1\.\d+\.\d+ ",
        lambda found: (b"Crystal " + version).ljust(len(found[0])),
        builds.program("default").read_bytes(),
    )
    assert count == 1
    Path("future").write_bytes(program)
    Path("future").chmod(0o755)
    record("", "./future")
    done = gctrail("allocs", "trace.gct")
    assert b"gctrail knows only Crystal 1" in done.stderr
    assert "Node" not in {row["type"] for row in allocations("trace.gct")}


@pytest.mark.parametrize("build", ["default", "release", "threads"])
def test_deep_recursion_and_a_child_process_are_unchanged(builds, build):
    done = assert_unchanged("--heap=major --cpu", [builds.program(build), "recurse"])
    assert done.returncode == 3
    assert site_of(allocations("trace.gct"), 1_000_000).startswith("descend at depot.cr:")


@pytest.mark.parametrize(
    "mode, message", [("raise", b"exception: on purpose"), ("overflow", b"Stack overflow")]
)
def test_a_failure_is_reported_by_the_program_as_usual(builds, mode, message):
    command = [builds.program("default"), mode]
    plain = subprocess.run(command, capture_output=True)
    done = record("--cpu", *command, status=plain.returncode)
    assert message in plain.stderr and message in done.stderr


@pytest.mark.parametrize("options", ["", "--cpu"])
def test_the_report_of_a_failure_has_room_on_the_signal_stack(builds, options):
    assert int(record(options, builds.program("default"), "signal-stack").stdout) > 65536


def test_a_killed_recording_gets_its_names_from_the_files(builds):
    command = [GCTRAIL, "record", "--", builds.program("release"), "wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as recording:
        try:
            assert recording.stdout.readline() == b"ready\n"
        finally:
            os.killpg(recording.pid, signal.SIGKILL)
    wait_until(lambda: query("info", "trace.gct")["summary"]["ending"] == "killed")
    row = allocations("trace.gct")[0]
    assert (row["type"], row["site"]) == ("Node", at("chain", "Node.new"))


def test_every_object_has_its_class_at_the_level_objects(builds):
    record("--level objects", builds.program("release"))
    rows = {row["type"]: row for row in query("allocs", "trace.gct", "--top", "all")["rows"]}
    assert (rows["Node"]["count"], rows["Order"]["count"]) == (300_000, 600)


def test_a_static_libgc_as_in_the_official_packages(builds):
    where = ["cc", "-print-file-name=libgc.a"]
    archive = subprocess.run(where, stdout=subprocess.PIPE, text=True).stdout.strip()
    Path("official").mkdir()
    shutil.copy(archive, "official")
    plain = builds.compile("static", CRYSTAL_LIBRARY_PATH=str(Path("official").resolve()))
    assert b"statically" in record("", plain).stderr

    Path("gc").mkdir()
    renames = f"--redefine-syms={ADAPTERS}/boehm-renames.txt"
    subprocess.run(["objcopy", renames, "official/libgc.a", "gc/libgc.a"], check=True)
    program = builds.compile(
        "linked",
        f"--link-flags={ADAPTERS}/libgctrail-boehm-link.a",
        CRYSTAL_LIBRARY_PATH=f"{Path('gc').resolve()}:{Path('official').resolve()}",
    )
    assert b"libgc.so" not in subprocess.run(["ldd", program], capture_output=True).stdout
    assert_unchanged("--heap=major", [program])
    counts = kept("trace.gct")
    assert {name: counts[name] for name in KEPT} == KEPT
    assert roots_of("trace.gct", "Node") == {"static Store.@@head": 300_000}
    assert roots_of("trace.gct", "Watcher")['fiber stack "porter"'] == 3
