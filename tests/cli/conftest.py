import os

import pytest

pytest.register_assert_rewrite("boehm", "harness", "mono", "script")

ALL_SKIPPED = 77  # tests/cli/CMakeLists.txt tells ctest the same


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def without_the_users_settings(monkeypatch):
    for name in list(os.environ):
        if name in ("GCTRAIL", "NO_COLOR") or name.startswith("MONO_"):
            monkeypatch.delenv(name)


def pytest_sessionfinish(session, exitstatus):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and "deselected" in outcomes:
        session.exitstatus = pytest.ExitCode.OK
    elif exitstatus == pytest.ExitCode.OK and "passed" not in outcomes:
        session.exitstatus = ALL_SKIPPED
