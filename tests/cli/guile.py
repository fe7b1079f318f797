"""Helpers for recording Guile programs."""

import subprocess

import pytest

from harness import ROOT, query

WORKLOADS = ROOT / "tests" / "cli" / "workloads" / "guile"

# The values of GUILE_JIT_THRESHOLD.
JIT_MODES = [
    pytest.param(None, id="stock"),
    pytest.param("-1", id="interpreted"),
    pytest.param("0", id="forced"),
]


@pytest.fixture(scope="session")
def guile_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("guile-cache")


@pytest.fixture
def guile_environment(monkeypatch, guile_cache):
    """Keeps auto-compiled files out of the home folder, and shares them between tests."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(guile_cache))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    for name in ["AUTO_COMPILE", "JIT_THRESHOLD", "LOAD_PATH", "LOAD_COMPILED_PATH"]:
        monkeypatch.delenv(f"GUILE_{name}", raising=False)


def set_jit(monkeypatch, threshold):
    if threshold is not None:
        monkeypatch.setenv("GUILE_JIT_THRESHOLD", threshold)


def compile_file(source, output=None, level=2):
    """Compiles to `output`, or else to where auto-compilation would find the result."""
    target = f'"{output}"' if output else f'(compiled-file-name "{source}")'
    script = f"""
    (use-modules (system base compile))
    (unless (file-exists? {target})
      (compile-file "{source}" #:output-file {target} #:env (current-module)
                    #:optimization-level {level}))"""
    subprocess.run(["guile", "-c", script], check=True, timeout=120)


def script(name, *arguments):
    """Returns the command that runs a workload, which is already compiled."""
    compile_file(WORKLOADS / name)
    return ["guile", WORKLOADS / name, *map(str, arguments)]


def lines_with(name, text):
    lines = (WORKLOADS / name).read_text(encoding="utf-8").splitlines()
    return {number: line for number, line in enumerate(lines, 1) if text in line}


def rows(command, *options, trace="trace.gct"):
    return query(command, trace, "--top", "all", *options)["rows"]


def bytes_by_site(trace="trace.gct"):
    sites = {}
    for row in rows("allocs", "--by", "site", trace=trace):
        sites[row["site"]] = sites.get(row["site"], 0) + row["bytes"]
    return sites
