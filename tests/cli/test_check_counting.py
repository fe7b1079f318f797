"""Tests the diagnoses for collectors that count references and collect cycles."""

import pytest

from heap_answers import assert_silent, findings
from test_check_walks import COUNTING, SWEEPING, scene

CYCLE = "new H V; step_begin; begin; done; {} free V; use H; {}; free H; end; step_end"


def diagnosis(text, design, promises=""):
    first = findings(scene(text, design, promises)[0])[0]
    return first["diagnosis"], first["explanation"]


@pytest.mark.parametrize(
    "text, promises",
    [("new V; begin; {} done; walk V", "mark"), ("new V; begin; {} end; walk V", "")],
)
def test_a_cycle_collector_that_loses_a_root_has_miscounted(text, promises):
    sound, faulty = ("mark V;", "") if promises else ("", "free V;")
    assert_silent(scene(text.format(sound), COUNTING, promises)[0])
    keyword, words = diagnosis(text.format(faulty), COUNTING, promises)
    assert keyword == "miscounted-root" and "visits a field twice" in words
    assert "scan_root" not in words
    assert diagnosis(text.format(faulty), SWEEPING, promises)[0] == "missed-root"


@pytest.mark.parametrize("promises, keyword", [("", "missed-root"), ("scan_root", "skipped-root")])
def test_a_collector_that_scans_roots_does_not_infer_them(promises, keyword):
    text = "new H V; begin; scan_root R+8 H; mark H; done; walk V"
    assert diagnosis(text, COUNTING, f"mark {promises}")[0] == keyword


@pytest.mark.parametrize("design", [COUNTING, SWEEPING])
def test_garbage_that_other_garbage_uses_was_freed_too_early(design):
    assert_silent(scene(CYCLE.format("use V;", ""), design, "mark")[0])
    keyword, words = diagnosis(CYCLE.format("", "use V"), design, "mark")
    assert keyword == "freed-too-early" and "missed a reference" in words
    keyword, words = diagnosis(CYCLE.format("walk;", "use V"), design, "mark")
    assert keyword == "freed-too-early" and "missed a reference" not in words


def test_a_use_in_a_later_step_is_not_blamed_on_the_sweep():
    assert diagnosis(CYCLE.format("", "run; use V"), SWEEPING, "mark")[0] == "missed-reference"


def test_a_second_free_is_called_that():
    keyword, words = diagnosis("new V; use V; free V; free V", COUNTING)
    assert keyword == "freed-by-count" and "two code paths" in words


def test_only_a_use_by_the_program_may_come_from_a_weak_reference():
    assert "weak reference" in diagnosis("new V; free V; use V", COUNTING)[1]
    assert "weak reference" not in diagnosis("new H V; free V; walk H V", COUNTING)[1]


def test_a_free_inside_a_collection_may_be_by_count():
    text = "new H V; begin; free V; end; walk H; use V"
    assert "not counted" in diagnosis(text, COUNTING)[1]
    assert "not counted" not in diagnosis(text, SWEEPING)[1]
