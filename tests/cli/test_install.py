"""Tests the .deb and `cmake --install`, as a user with no checkout or build folder sees them."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, not_sanitized
from mono import BINARY_TREES

pytestmark = [pytest.mark.extended, not_sanitized]

# Use a fresh environment, since the caller's might point into the checkout.
ENVIRONMENT = {"PATH": os.defpath + ":/usr/local/bin", "LC_ALL": "C.UTF-8"}
LIBRARIES = "gctrail", "gctrail-read"


def run(*command, env={}, **options):
    done = subprocess.run(
        list(map(str, command)),
        env={**ENVIRONMENT, **env},
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def need(*programs):
    for name in programs:
        if not shutil.which(name, path=ENVIRONMENT["PATH"]):
            pytest.skip(f"{name} is not installed")


def clone_of_the_work_tree(folder):
    """Clones the work tree, including the changes that are not yet committed."""
    origin = folder / "origin.git"
    run("git", "init", "-q", "--bare", origin)
    git = "git", f"--git-dir={origin}", f"--work-tree={ROOT}"
    run(*git, "add", "-A", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "The work tree")
    run("git", "clone", "-q", origin.as_uri(), folder / "the clöne")
    return folder / "the clöne"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Makes the .deb and a CMake installation from one build, which is unoptimised for speed."""
    need("git", "dpkg-deb", "dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("install")
    clone, refusers = clone_of_the_work_tree(folder), folder / "refusers"
    refusers.mkdir()
    for name in "apt-get", "sudo":
        (refusers / name).write_text(f"#!/bin/sh\ntouch {shlex.quote(str(refusers))}/asked; false")
        (refusers / name).chmod(0o755)
    try:
        path = {"PATH": f"{refusers}:{ENVIRONMENT['PATH']}"}
        package = run(clone / "dev", "package", "-DCMAKE_BUILD_TYPE=None", env=path, umask=0o077)
    except AssertionError:
        if (refusers / "asked").exists():
            pytest.skip("`./dev package` would install packages")
        raise
    shutil.move(package.strip(), folder / "gctrail.deb")
    run("dpkg-deb", "-x", folder / "gctrail.deb", folder / "root")

    build = clone / "build" / "package"
    run("cmake", build, "-DCMAKE_INSTALL_PREFIX=/usr/local", "-DCMAKE_INSTALL_LIBDIR=lib")
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", folder / "first")
    (folder / "first").rename(folder / "the préfix")
    shutil.rmtree(clone)
    return folder


@pytest.fixture(params=["root/usr", "the préfix"], ids=["deb", "cmake"])
def prefix(built, request):
    return built / request.param


def library_folder(prefix):
    (path,) = prefix.rglob("libgctrail.so")
    return path.parent


def programs_and_libraries(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def page_examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def record_and_count(prefix, *program):
    """Records through a link, as from ~/bin. Returns the pause count and each type's bytes."""
    os.symlink(prefix / "bin" / "gctrail", "linked")
    run("./linked", "record", "--level", "objects", "--", *program)
    pauses = run("./linked", "pauses", "trace.gct", "--format", "csv").splitlines()[1:]
    rows = run("./linked", "allocs", "trace.gct", "--format", "csv").splitlines()[1:]
    return len(pauses), {row.split(",", 3)[3]: int(row.split(",")[0]) for row in rows}


def test_it_records_mono(prefix):
    need("mono", "mcs")
    run("mcs", "-out:trees.exe", BINARY_TREES)
    pauses, allocated = record_and_count(prefix, "mono", "trees.exe", 12)
    assert pauses > 0 and allocated["Node"] > 10_000_000


def test_it_records_guile(prefix):
    need("guile-3.0")
    program = "(define kept (map (lambda (i) (make-vector 1000 i)) (iota 2000))) (gc)"
    pauses, allocated = record_and_count(prefix, "guile-3.0", "-c", program)
    assert pauses > 0 and sum(allocated.values()) > 2000 * 1000 * 8


def write_programs():
    examples = [text for text in page_examples("recorder.md", "c") if "main(" in text]
    Path("pairs.c").write_text(examples[0])
    Path("total.c").write_text(examples[-1])


def check_programs(folder, is_static, **env):
    for name, library in zip(["pairs", "total"], LIBRARIES):
        needed = run("readelf", "-d", f"{folder}/{name}")
        assert (f"[lib{library}.so.0]" in needed) != is_static
    run(f"{folder}/pairs", env=env)
    assert run(f"{folder}/total", env=env) == "32 bytes, 0 damaged places\n"


@pytest.mark.parametrize("is_static", [False, True], ids=["shared", "static"])
def test_a_project_builds_by_pkg_config(prefix, is_static):
    write_programs()
    (commands,) = [text for text in page_examples("install.md", "sh") if "pkg-config" in text]
    if is_static:
        commands = commands.replace("cc ", "cc -static ").replace("--libs", "--libs --static")
    # pkg-config escapes spaces, so its output must be parsed again, as make or eval does.
    commands = re.sub(r"^cc (.*)", r'eval "cc \1"', commands, flags=re.M)
    env = {"PKG_CONFIG_PATH": library_folder(prefix) / "pkgconfig"}
    run("sh", "-ec", commands, env=env)
    check_programs(".", is_static, LD_LIBRARY_PATH=library_folder(prefix))
    version = run("pkg-config", "--modversion", "gctrail", env=env)
    assert run(prefix / "bin" / "gctrail", "--version") == f"gctrail {version}"
    (adapters,) = shlex.split(run("pkg-config", "--variable=adapterdir", "gctrail", env=env))
    assert Path(adapters).resolve() == prefix / "lib" / "gctrail"


def test_a_project_builds_by_find_package(prefix):
    write_programs()
    (project,) = page_examples("install.md", "cmake")
    os.mkdir("static")
    targets = project[project.index("add_executable") :]
    targets = re.sub(
        r"\((pairs|total) (\w+\.c)?", lambda m: f"({m[1]}_static {m[2] or ''}", targets
    )
    Path("CMakeLists.txt").write_text(project + re.sub(r"(::\w+)", r"\1_static", targets))
    run("cmake", "-GNinja", "-S.", "-Bshared", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "shared")
    check_programs("shared", is_static=False)
    for name in "pairs", "total":
        os.rename(f"shared/{name}_static", f"static/{name}")
    check_programs("static", is_static=True)


def test_the_libraries_export_just_what_the_headers_declare(prefix):
    headers = sorted((prefix / "include" / "gctrail").iterdir())
    assert [path.name for path in headers] == sorted(os.listdir(ROOT / "include" / "gctrail"))
    text = re.sub(r"__attribute__\(\(.*\)\)", "", "".join(map(Path.read_text, headers)))
    declared = re.findall(r"^[a-z ]*GCT_API[^;(]*?(\w+)\s*[(;\[]", text, re.M)
    exported = []
    for name in LIBRARIES:
        library = library_folder(prefix) / f"lib{name}.so"
        assert f"soname: [lib{name}.so.0]" in run("readelf", "-d", library)
        exported += run("nm", "-Dj", "--defined-only", library).split()
    assert sorted(exported) == sorted(declared)


def test_nothing_points_back_to_the_build(built, prefix):
    for path in prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(prefix)
        if path.suffix in (".pc", ".cmake"):
            assert str(built) not in path.read_text()
    for path in programs_and_libraries(prefix):
        assert "PATH)" not in run("readelf", "-d", path)


def test_the_links_stand_in_for_monos_tools(prefix):
    assert os.listdir(prefix / "bin") == ["gctrail"]
    Path("trace.gct.zst").write_bytes((ROOT / "tests/fixtures/gct/closed.gct.zst").read_bytes())
    env = {"PATH": f"{prefix}/libexec/gctrail:{ENVIRONMENT['PATH']}"}
    for line in "mprof-report trace.gct.zst", "sgen-grep-binprot --all -i trace.gct.zst":
        text = run("sh", "-c", line, env=env)
        assert text and text == run(prefix / "bin" / "gctrail", *line.split())


def test_the_manual_and_the_completion_are_found(prefix):
    need("man")
    env = {"PATH": f"{prefix}/bin:{ENVIRONMENT['PATH']}"}
    assert "flight recorder" in run("man", "gctrail", env=env)
    script = (
        'source "$0"; COMP_WORDS=(gctrail pau) COMP_CWORD=1; _gctrail gctrail pau; echo $COMPREPLY'
    )
    completion = prefix / "share" / "bash-completion" / "completions" / "gctrail"
    assert run("bash", "-c", script, completion, env=env) == "pauses\n"
    licences = (prefix / "share" / "doc" / "gctrail" / "copyright").read_text()
    assert (ROOT / "LICENSE").read_text() in licences and "Dan Vanderkam" in licences


def test_the_package(built):
    package = built / "gctrail.deb"
    for mode, owner in re.findall(r"^(\S+) (\S+)", run("dpkg-deb", "-c", package), re.M):
        assert owner == "root/root" and mode[1:] in ("rwxr-xr-x", "rw-r--r--", "rwxrwxrwx")
    depends = run("dpkg-deb", "-f", package, "Depends").strip()
    run("dpkg-checkbuilddeps", "-I", "-d", depends, os.devnull)
    needed = set()
    for path in programs_and_libraries(built / "root"):
        needed |= set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", path)))
    supplied = run("dpkg", "-L", *re.findall(r"(?:^|, )([^ ,]+)", depends))
    assert needed and needed <= set(map(os.path.basename, supplied.splitlines()))
    assert (built / "root/usr/share/man/man1/gctrail.1.gz").exists()
