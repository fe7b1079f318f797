"""Tests that names are found wherever a build has put them, and never taken from another build."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from boehm import needs, needs_boehm, record
from boehm_programs import SOURCES
from harness import gctrail, query
from recorded import events
from script import Script

pytestmark = needs_boehm

LINES = (SOURCES / "inlined.c").read_text().splitlines()


def frame(function, mark):
    (number,) = [number for number, line in enumerate(LINES, 1) if line.endswith(f"// {mark}")]
    return f"{function} at inlined.c:{number}"


WHOLE = {
    (frame("make_leaf", "the leaf"), frame("make_tree", "the tree"), frame(entry, "the entry"))
    for entry in ("main", "second")
}


def run(command):
    subprocess.run(command, shell=True, check=True)


def compile_app(options="-g", compiler="gcc", name="app"):
    """Builds a program of two units, and leaves its object files in the current folder."""
    common = f"{compiler} -O2 {options} {SOURCES / 'inlined.c'} -w -c"
    run(f"{common} -o {name}1.o && {common} -DENTRY=second -o {name}2.o")
    run(f"{compiler} {name}1.o {name}2.o -w {options} -o {name} -lgc")


def split_off(name="app"):
    run(f"objcopy --only-keep-debug {name} {name}.debug")
    run(f"objcopy --strip-all --add-gnu-debuglink={name}.debug {name}")


def recorded_chains(*command):
    """Returns the inlined frames of each call of the allocator."""
    record("--stacks all", *(command or ["./app"]))
    names = {row["method"]: row["name"] for row in events("method_name")}
    outer = {row["method"]: row["caller"] for row in events("inlined_in")}
    innermost = {row["stack"]: row["method"] for row in events("stack_frame")}
    chains = set()
    for sample in events("alloc_sample"):
        chain = [innermost[sample["stack"]]]
        while chain[-1] in outer:
            chain.append(outer[chain[-1]])
        chains.add(tuple(names[method] for method in chain))
    return chains


def has_no_names(chains, file="app"):
    return len(chains) == 2 and all(name.startswith(f"[{file}+0x") for (name,) in chains)


def notices(*command):
    said = gctrail(*(command or ["allocs"]), "trace.gct").stderr.decode().splitlines()
    return [line for line in said if "the code in" in line]


def assert_notice(*phrases):
    (notice,) = notices()
    assert all(phrase in notice for phrase in (f"{Path.cwd()}/app ", *phrases)), notice


@pytest.mark.parametrize("folder", [".", ".debug"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_link_is_followed(folder, build_id):
    compile_app(f"-g -Wl,--build-id={build_id}")
    split_off()
    os.renames("app.debug", f"{folder}/app.debug")
    Path("bin").mkdir()
    Path("bin/link").symlink_to("../app")
    assert recorded_chains("bin/link") == WHOLE and not notices()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("change", ["mv other.debug app.debug", "rm app.debug; mkfifo app.debug"])
def test_another_builds_debug_file_is_refused(build_id, change):
    compile_app(f"-g -Wl,--build-id={build_id}")
    compile_app(f"-g -Wl,--build-id={build_id} -Dmake_leaf=make_twig", name="other")
    split_off()
    split_off("other")
    run(change)
    assert has_no_names(recorded_chains())
    assert_notice("no names", "app.debug is missing or is from another build")


@pytest.mark.extended
@needs("dwz")
@pytest.mark.parametrize("is_separate", [False, True])
def test_a_shared_debug_file_is_used_only_if_it_matches(is_separate):
    for folder, options in (".", "-g"), ("other", "-g -Dmake_leaf=make_twig"):
        Path(folder).mkdir(exist_ok=True)
        compile_app(options, name=f"{folder}/app")
        run(f"cd {folder} && cp app twin && dwz -m common.debug app twin")
    if is_separate:
        split_off()
    assert recorded_chains() == WHOLE
    shutil.copy("other/common.debug", ".")
    assert recorded_chains() == {("main",), ("second",)}
    assert_notice("no source lines", "common.debug is missing or is from another build")


@pytest.mark.parametrize("is_separate", [False, True])
def test_a_fifo_in_place_of_the_shared_debug_file_is_not_opened(is_separate):
    compile_app()
    Path("link").write_bytes(b"common.debug\0" + bytes(range(20)))
    run("objcopy --add-section .gnu_debugaltlink=link app")
    if is_separate:
        split_off()
        os.renames("app.debug", ".debug/app.debug")
    os.mkfifo(".debug/common.debug" if is_separate else "common.debug")
    assert recorded_chains() == {("main",), ("second",)}
    assert_notice("no source lines", "common.debug is missing")


@pytest.mark.parametrize("folder", [".", "installed"])
def test_a_fifo_in_place_of_a_dwo_file_is_not_opened(folder):
    compile_app("-g -gsplit-dwarf")
    run(f"mkdir installed; mv app installed; rm app?.dwo; mkfifo {folder}/app1.dwo")
    chains = recorded_chains("installed/app")
    assert chains == {(frame(name, "the leaf"),) for name in ("main", "second")}


# An abbreviation has its number, its tag, whether it has children, and attributes with their forms.
TANGLED_DWARF = """
    .section .debug_abbrev
    .byte 1, 0x11, 1,  0x13, 0x0b,  0x11, 0x01,  0x12, 0x0b,  0, 0  /* a unit: language and code */
    .byte 2, 0x2e, 1,  0, 0                                         /* a function with nothing */
    .byte 3, 0x2e, 1,  0x01, 0x13,  0, 0                            /* a function: its sibling */
    .byte 4, 0x2e, 0,  0x03, 0x08,  0x11, 0x01,  0x12, 0x0b,  0, 0  /* a function: name and code */
    .byte 0
    .section .debug_info
unit:
    .4byte end - unit - 4
    .2byte 4
    .4byte 0
    .byte 8, 1, 4
    .8byte main
    .byte 255
    .rept 100
    {}
    .endr
    .byte 4
    .asciz "innermost"
    .8byte main
    .byte 255
    .fill 101
end:
"""


@pytest.mark.parametrize("entry", [".byte 2", ".byte 3; .4byte . + 4 - unit"])
def test_tangled_dwarf_is_read_in_good_time(entry):
    """The functions are nested and have no names. In the second case, each child is a sibling."""
    Path("main.c").write_text("#include <gc.h>\nint main(void) { return !GC_malloc(100); }")
    Path("dwarf.s").write_text(TANGLED_DWARF.format(entry))
    run("cc main.c dwarf.s -Wa,--noexecstack -o app -lgc")
    assert recorded_chains() == {("innermost",)}


def split_builds(*builds):
    """A unit in one section counts its ranges from its start, and any other unit from 0."""
    one_section = {"gcc": "-fno-reorder-functions -fno-reorder-blocks-and-partition", "clang": ""}
    return pytest.mark.parametrize(
        "compiler, options",
        [
            pytest.param(
                compiler,
                f"-g -gsplit-dwarf -gdwarf-{version} {sections}",
                marks=[pytest.mark.extended, needs("clang")] if compiler == "clang" else [],
            )
            for compiler, version in builds
            for sections in (one_section[compiler], "-ffunction-sections")
        ],
    )


@split_builds(("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5))
def test_split_dwarf_is_read_from_dwo_files(compiler, options):
    compile_app(options, compiler)
    assert recorded_chains() == WHOLE and not notices()
    run("rm app1.dwo; mv app2.dwo app1.dwo")
    assert recorded_chains() == {(frame(name, "the leaf"),) for name in ("main", "second")}
    assert_notice("no inlined functions", ".dwo is missing")


# Neither packer of Debian 12 can read GCC's DWARF 5.
@split_builds(("gcc", 4), ("clang", 4), ("clang", 5))
def test_split_dwarf_is_read_from_a_package(compiler, options):
    packer = "dwp" if "-gdwarf-4" in options else "llvm-dwp"
    compile_app(options, compiler)
    run(f"{packer} app1.dwo app2.dwo -o app.dwp && rm app1.dwo app2.dwo")
    assert recorded_chains() == WHOLE and not notices()


def test_a_damaged_package_gives_no_wrong_names():
    compile_app("-g -gsplit-dwarf -gdwarf-4")
    run("dwp app1.dwo app2.dwo -o whole.dwp && rm app1.dwo app2.dwo")
    run("objcopy --dump-section .debug_cu_index=index whole.dwp copy.dwp")
    whole, index = Path("whole.dwp").read_bytes(), Path("index").read_bytes()
    start = whole.index(index)
    for at in [*range(0, 16, 4), *range(len(index) - 96, len(index), 12)]:
        Path("app.dwp").write_bytes(whole[: start + at] + b"\xff" * 4 + whole[start + at + 4 :])
        for chain in recorded_chains():
            assert chain[-1].startswith(("main at", "second at"))


@pytest.mark.parametrize("options", ["", "-no-pie", "-fuse-ld=gold"])
def test_a_program_without_a_build_id_is_named(options):
    compile_app(f"-g -Wl,--build-id=none {options}")
    assert recorded_chains() == WHOLE


def compile_library(name, options=""):
    compile_app(f"-g -fPIC -shared -Wl,--build-id=none {options}", name=name)


def link_to_library():
    run("cc -o host -Wl,--no-as-needed ./libapp.so")


def test_a_library_without_a_build_id_is_named():
    compile_library("libapp.so")
    link_to_library()
    assert recorded_chains("./host") == WHOLE


@pytest.mark.parametrize("change", ["cp other app", "mv other app"])
def test_a_replaced_file_without_a_build_id_gives_no_names(change):
    compile_app("-g -Wl,--build-id=none")
    # The other build has the same code and the same size.
    compile_app("-g -Wl,--build-id=none -Dmake_leaf=make_twig", name="other")
    assert has_no_names(recorded_chains("sh", "-c", f"./app; {change}"))
    assert_notice("was changed, removed or unreadable")


def test_a_library_that_is_replaced_before_its_first_allocation_gives_no_names():
    compile_library("libapp.so")
    compile_library("other.so", "-O1")
    Path("early.c").write_text(
        "#include <stdio.h>\n"
        '__attribute__((constructor)) void early(void) { rename("other.so", "libapp.so"); }'
    )
    run("cc early.c -o host ./libapp.so")
    assert has_no_names(recorded_chains("./host"), "libapp.so")


@pytest.mark.parametrize(
    "options, phrases",
    [("-g0", ["no source lines", "`-g`"]), ("-s", ["no names", "is stripped", "`-g`"])],
)
def test_the_flag_that_would_give_names_is_told(options, phrases):
    compile_app(options)
    record("--stacks all --heap=major", "./app")
    assert_notice(*phrases)
    assert notices("report") == notices("allocs", "--by", "line") == notices()
    assert notices("pauses") == notices("info") == []
    gctrail("report", "trace.gct", "--html", "page.html")
    assert phrases[0] in Path("page.html").read_text()


def test_missing_names_are_not_mentioned_unless_they_matter():
    run(f"cc -O2 -w -c -DENTRY=small {SOURCES / 'inlined.c'} -o app1.o")
    Path("main.c").write_text(
        "#include <gc.h>\nint small(void); void *volatile sink;\n"
        "int main(void) { small(); sink = GC_MALLOC(1000000); }"
    )
    run("cc -g main.c app1.o -o app -lgc")
    record("--stacks all", "./app")
    assert events("missing_names") and len(query("allocs", "trace.gct")["rows"]) == 2
    assert notices() == []


def test_many_small_rows_without_names_add_up():
    calls = "sink = GC_MALLOC(100);" * 50
    Path("main.c").write_text(f"#include <gc.h>\nvoid *volatile sink; int main() {{ {calls} }}")
    run("cc -s main.c -o app -lgc")
    record("--stacks all", "./app")
    assert_notice("no names")


def test_a_languages_problem_is_told_where_names_are_shown():
    script = Script()
    script.emit("language", "Neko", "9.1", "gctrail knows only Neko 2")
    script.emit("type_name", 0x100, "[neko+0x10] (normal)")
    script.emit("alloc", 0x1000, 0x100, 32)
    script.record("trace.gct")
    told = b"names from Neko 9.1 are missing: gctrail knows only Neko 2"
    assert told in gctrail("allocs", "trace.gct").stderr
    assert told not in gctrail("pauses", "trace.gct").stderr
    assert query("info", "trace.gct")["summary"]["language"] == "Neko 9.1"


def test_a_trace_without_stored_names_gets_the_notice_too():
    compile_app("-g0")
    record("-o unused.gct", "sh", "-c", "GCTRAIL=level=objects,output=trace.gct ./app")
    assert not events("missing_names")
    assert_notice("no source lines")


@pytest.mark.parametrize("level", ["gc", "objects"])
@pytest.mark.parametrize("ending", ["return 0", "raise(SIGKILL)"])
def test_cpu_samples_without_stored_names_are_looked_up(level, ending):
    Path("main.c").write_text(
        "#include <gc.h>\n#include <signal.h>\n#include <time.h>\n"
        "static inline void spin(void) { for (volatile int i = 0; i < 1000000; i++); }\n"
        "int main(void) { GC_malloc(1); while (clock() < CLOCKS_PER_SEC / 10) spin();"
        f"{ending}; }}"
    )
    run("cc -g -O2 main.c -o app -lgc")
    command = f"GCTRAIL=level={level},cpu=1000,output=trace.gct ./app; true"
    record("-o unused.gct", "sh", "-c", command)
    assert not events("sampled_address")
    top = query("cpu", "trace.gct", "--by", "line")["rows"][0]
    assert (top["site"], top["line"]) == ("spin at main.c:4", 4)
    run("mv app moved")
    assert gctrail("cpu", "trace.gct").stderr.count(b"app does not exist any more") == 1


@needs("w3m")
@needs("dpkg")
def test_a_packaged_program_names_its_debug_package():
    Path("page.html").write_text("<p>text" * 5000)
    record("", "w3m", "-dump", "page.html")
    (notice,) = notices()
    assert "/usr/bin/w3m" in notice and "install w3m-dbgsym" in notice
