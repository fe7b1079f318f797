"""Tests the roles of native frames, which decide the sites of C and C++ programs."""

import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from boehm import ADAPTERS, needs, needs_boehm, record
from boehm_programs import SOURCES, build, build_library, build_with_libgc
from harness import not_sanitized, query
from recorded import events

pytestmark = needs_boehm

PROGRAM, LIBRARY, WRAPPER, _, COLLECTOR, JIT, RECORDER = range(1, 8)
WITH_CLANG = [pytest.mark.extended, needs("clang")]
BUILDS = pytest.mark.parametrize("options", ["-O0", "-O2", "-O0 -g0", "-O2 -g0"])


def sites():
    return {row["site"] for row in query("allocs", "trace.gct", "--by", "site")["rows"]}


def functions():
    return {site.split(" at ")[0] for site in sites()}


def place(source, mark):
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
    return f" at {source}:{number}"


def roles():
    """Returns the roles of each function's frames."""
    names = {row["method"]: row["name"].split(" at ")[0] for row in events("method_name")}
    found = defaultdict(set)
    for row in events("source_line"):
        found[names[row["method"]]].add(row["role"])
    return found


@BUILDS
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=WITH_CLANG)])
def test_wrappers_are_skipped_and_their_lookalikes_are_not(compiler, options):
    record("--stacks all", build_with_libgc("wrapped.c", *options.split(), compiler=compiler))
    # Only its declaration shows that lisp_malloc is not a function such as test_malloc.
    interning = "lisp_malloc" if "-g0" in options else "intern"
    own = {"parse", interning, "alloc_node", "new_list", "pool_alloc", "test_malloc"}
    assert functions() == own
    assert "-g0" in options or "parse" + place("wrapped.c", "parse") in sites()


@not_sanitized  # ASan's operator new would take the place of libgccpp's.
@BUILDS
@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=WITH_CLANG)])
def test_containers_and_operator_new_are_skipped(compiler, options):
    program = build_with_libgc("shop.cpp", *options.split(), "-lgccpp", compiler=compiler)
    record("--stacks all", program)
    (lambda_,) = [name for name in functions() if name.startswith("main::")]
    assert functions() - {lambda_} == {
        "shop::fill_vector()",
        "shop::fill_own_vector()",
        "shop::fill_map(std::map<...>&, std::string const&)",
        "shop::new_order()",
        "shop::Order::Order()",
    }
    if "-g0" not in options:
        assert sites() >= {
            "shop::fill_vector()" + place("shop.cpp", "a vector"),
            "shop::Order::Order()" + place("shop.cpp", "a constructor"),
            lambda_ + place("shop.cpp", "a lambda"),
        }
    assert all(len(name) <= 80 for name in roles())


def test_frames_from_system_headers_are_kept_with_their_files():
    record("--stacks all", build_with_libgc("shop.cpp", "-O2", "-lgccpp", compiler="g++"))
    files = defaultdict(set)
    for row in events("source_line"):
        files[row["role"]].add(row["file"])
        assert row["start_line"] <= row["line"] or not row["line"]
    assert files[PROGRAM] == {str(SOURCES / "shop.cpp")}
    assert any(file.endswith("/bits/stl_vector.h") for file in files[LIBRARY])
    assert "/usr/include/gc/gc_allocator.h" in files[WRAPPER]


def test_a_global_variable_has_no_abi_tag():
    Path("main.cpp").write_text(
        "#include <gc.h>\n#include <string>\nstd::string *cache;\n"
        "int main() { cache = (std::string *)GC_MALLOC(99); GC_gcollect(); }"
    )
    subprocess.run(["g++", "main.cpp", "-o", "app", "-lgc"], check=True)
    record("--heap=major", "./app")
    assert "cache" in {row["name"] for row in events("variable_name")}


def test_a_programs_shared_library_keeps_its_sites():
    library = build_library("wrapped.c", "-Dmain=run", "-lgc", name="libcore.so")
    Path("main.c").write_text("int run(void); int main(void) { return run() + 1; }")
    subprocess.run(["cc", "main.c", library, "-o", "app"], check=True)
    record("--stacks all", "./app", status=1)
    assert {"parse", "alloc_node"} <= functions() and "main" not in functions()


@pytest.mark.parametrize("linking", ["-g", "-rdynamic -s"])
def test_libgc_is_the_collector_when_it_is_linked_in(linking):
    archive = subprocess.check_output(["cc", "-print-file-name=libgc.a"], text=True).strip()
    renames = f"--redefine-syms={ADAPTERS / 'boehm-renames.txt'}"
    subprocess.run(["objcopy", renames, archive, "libgc-renamed.a"], check=True)
    libraries = ADAPTERS / "libgctrail-boehm-link.a", Path("libgc-renamed.a").resolve()
    record("--cpu=1000", build("churning.c", *libraries, *linking.split()))
    found = roles()
    own = {name for name, each in found.items() if PROGRAM in each}
    assert "churn" in own and not any("GC_" in name for name in own)
    assert found["GC_mark_from" if linking == "-g" else "[churning]"] >= {COLLECTOR}


def test_shared_libraries_have_their_roles_without_symbols():
    record("--cpu=1000", build_with_libgc("churning.c"))
    found = roles()
    assert found["churn"] == {PROGRAM}
    assert found["GC_gcollect"] | found["[libgc.so.1]"] == {COLLECTOR}
    assert found["_start"] | found["__libc_start_main"] == {LIBRARY}


@pytest.mark.parametrize("options", ["-g", "-g0"])
def test_monos_symbols_tell_its_collector_from_its_compiler(options):
    """Installing Mono's own symbols would change the other tests, so this builds a stand-in."""
    allocating = "#include <gc.h>\nstatic void *step_%s(void) { return GC_MALLOC(8); }\n"
    entries = {"sgen-gc": "sgen_collect", "method-to-ir": "mono_method_to_ir", "main": "mono_main"}
    for file, entry in entries.items():
        source = allocating % entry + f"int {entry}(void) {{ return !step_{entry}(); }}"
        Path(f"{file}.c").write_text(source)
    calls = " + ".join(f"{entry}()" for entry in entries.values())
    Path("host.c").write_text(f"void mono_jit_init(void) {{}} int main(void) {{ return {calls}; }}")
    sources = sorted(Path().glob("*.c"))
    subprocess.run(["cc", "-w", options, *sources, "-o", "mono-sgen", "-lgc"], check=True)
    record("--stacks all", "./mono-sgen")
    found = roles()
    for entry, role in zip(entries.values(), (COLLECTOR, JIT, LIBRARY)):
        assert found[entry] == found[f"step_{entry}"] == {role}
