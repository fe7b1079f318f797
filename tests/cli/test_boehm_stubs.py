"""Tests that the preloaded stubs load into any process, and do not affect one without libgc."""

import os
import platform
import re
import subprocess
from pathlib import Path

import pytest

from boehm import ADAPTERS, PROGRAMS, SOURCES, assert_unchanged, needs, needs_boehm, record
from boehm_programs import build, build_library, build_with_libgc
from harness import not_sanitized, query, traces

pytestmark = [*needs_boehm, not_sanitized]
STUBS = ADAPTERS / "libgctrail-boehm.so"
on_x86_64 = pytest.mark.only_when(platform.machine() == "x86_64", reason="it is for that machine")


def own_messages(command):
    """Checks that recording changes nothing, makes no trace, and prints exactly one reason.

    Returns that message in a list, or an empty list if it is the general "nothing was recorded"."""
    plain = subprocess.run(command, capture_output=True, timeout=60)
    done = record("--level objects --heap=major --cpu", *command, status=plain.returncode)
    assert done.stdout == plain.stdout != b"" and plain.stderr == b"" and traces() == []
    (message,) = done.stderr.decode().splitlines()
    return [] if message.startswith("gctrail: nothing was recorded") else [message]


def old_glibc(version):
    """Returns the test parameters that build a program against that glibc and run it there."""
    folder = Path(os.environ.get("GCT_OLD_GLIBC", "/nonexistent")) / version
    root = folder / "x86_64-conda-linux-gnu" / "sysroot"
    options = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", "-std=gnu11"]
    options += [f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,-rpath={root}/lib64"]
    missing = pytest.mark.skipif(not root.is_dir(), reason=f"GCT_OLD_GLIBC has no {version}")
    marks = [pytest.mark.extended, on_x86_64, missing]
    return pytest.param("cc", options, f"glibc {version}", marks=marks, id=f"glibc-{version}")


each_other_libc = pytest.mark.parametrize(
    "compiler, options, libc",
    [
        pytest.param("musl-gcc", [], "another C library", marks=needs("musl-gcc"), id="musl"),
        old_glibc("2.17"),
        old_glibc("2.28"),
    ],
)


def test_the_stubs_need_no_library_version_or_symbol():
    tables = subprocess.check_output(["readelf", "-dW", "--dyn-syms", STUBS], text=True)
    assert "NEEDED" not in tables and "VERNEED" not in tables
    assert set(re.findall(r"(\w+) +DEFAULT +UND \w", tables)) == {"WEAK"}


@pytest.mark.parametrize("options", [[], ["-static"], ["-fsanitize=address"]], ids=str)
def test_a_program_without_libgc_runs_as_usual(options):
    assert own_messages([build("plain.c", *options)]) == []


@each_other_libc
def test_a_program_with_another_libc_runs_as_usual(compiler, options, libc):
    program = build("plain.c", *options, compiler=compiler)
    assert own_messages(["sh", "-c", program]) == []


@each_other_libc
def test_with_another_libc_a_user_of_libgc_is_told_once(compiler, options, libc):
    libgc = build_library("stand_in.c", *options, name="libgc.so", compiler=compiler)
    program = build("stand_in.c", "-DCLIENT", libgc, *options, compiler=compiler)
    assert own_messages([program]) == [
        f"gctrail: not recording: gctrail needs glibc 2.35 or later, but the program uses {libc}"
    ]


@pytest.mark.parametrize("options", [["-pie", "-fPIE"], ["-fPIC", "-no-pie"]], ids=str)
def test_a_program_that_looks_for_libgc_finds_none(options):
    command = [build("prober.c", *options)]
    assert subprocess.check_output(command) == b"weak 0, dlsym 0, error 1\n"
    assert own_messages(command) == []


def test_a_program_that_looks_for_libgc_and_finds_it_is_recorded():
    program = build_with_libgc("prober.c", "-Wl,--no-as-needed")
    assert assert_unchanged("--level objects", [program]).stdout == b"weak 1, dlsym 1, error 0\n"
    (row,) = query("allocs", "trace.gct", "--by", "site")["rows"]
    assert row["site"].startswith("allocate at prober.c")


def test_a_library_that_shares_a_name_with_libgc_is_unloaded_and_replaced():
    source = (SOURCES / "namesake.c").read_text()
    Path("other.c").write_text("int padding[9999] = {1};\n" + source.replace("+ b", "- b"))
    other = build_library(Path("other.c").resolve())
    done = record("", PROGRAMS / "host", PROGRAMS / "namesake.so", other, PROGRAMS / "namesake.so")
    assert done.stdout.split()[::2] == [b"16", b"14", b"36"]


@pytest.mark.extended
@on_x86_64
@needs("i686-linux-gnu-gcc")
def test_a_32_bit_program_gets_no_warning():
    libraries = "/usr/i686-linux-gnu/lib"
    loading = f"-Wl,--dynamic-linker={libraries}/ld-linux.so.2,-rpath={libraries}"
    assert own_messages([build("plain.c", loading, compiler="i686-linux-gnu-gcc")]) == []


def plugins_with_their_own_libgc(*options):
    libgc = Path(subprocess.check_output(["cc", "-print-file-name=libgc.so"], text=True).strip())
    Path("libGC.so.1").write_bytes(libgc.read_bytes().replace(b"libgc.so.1\0", b"libGC.so.1\0"))
    copies = ["-lgc"], ["./libGC.so.1", f"-Wl,-rpath={Path.cwd()}"]
    return [build_library("own_libgc.c", *copy, *options) for copy in copies]


def test_a_later_plugin_keeps_its_own_copy_of_libgc():
    command = [PROGRAMS / "host", *plugins_with_their_own_libgc()]
    plain = subprocess.check_output(command).split()[::2]
    assert record("--level objects", *command).stdout.split()[::2] == plain
    assert query("allocs", "trace.gct")["summary"]["count"] == 10


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_plugins_loaded_together_keep_their_own_copies_of_libgc(binding):
    plugins = plugins_with_their_own_libgc(f"-Wl,-z,{binding}")
    assert own_messages([build("eager_host.c"), *plugins]) == [
        "gctrail: not recording: the program has several copies of libgc"
    ]
