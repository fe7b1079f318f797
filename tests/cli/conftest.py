"""Sets up the environment of every command-line test, and decides which tests run.

A test that does not apply to a run is deselected. A test is skipped only when it applies and this
machine lacks something that it needs, so that CI can treat every skip as a failure."""

import os

import pytest

pytest.register_assert_rewrite("fleet", "harness", "script")

from harness import CORPUS, needs_consumer, not_sanitized  # noqa: E402

# Every test may use the fixtures of these modules without importing them.
pytest_plugins = ["boehm", "browser", "export_cases", "guile", "heap_answers", "mono"]

ALL_SKIPPED = 77  # must match SKIP_RETURN_CODE in CMakeLists.txt


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def without_the_users_settings(monkeypatch):
    for name in list(os.environ):
        if name in ("GCTRAIL", "NO_COLOR") or name.startswith("MONO_"):
            monkeypatch.delenv(name)


def add_implied_marks(test):
    if "browser" in test.fixturenames:
        test.add_marker(needs_consumer)
    if test.get_closest_marker("consumer"):
        test.add_marker(pytest.mark.extended)
        test.add_marker(not_sanitized)
    if test.get_closest_marker("corpus"):
        test.add_marker(pytest.mark.extended)
        test.add_marker(pytest.mark.skipif(not CORPUS.is_dir(), reason=f"no corpus at {CORPUS}"))


def applies(test):
    return all(mark.args[0] for mark in test.iter_markers("only_when"))


# This hook must add its marks before pytest's own hook selects tests by them.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for test in items:
        add_implied_marks(test)
    if left_out := [test for test in items if not applies(test)]:
        config.hook.pytest_deselected(items=left_out)
        items[:] = filter(applies, items)


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and "deselected" in outcomes:
        session.exitstatus = pytest.ExitCode.OK
    elif exitstatus == pytest.ExitCode.OK and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = ALL_SKIPPED
