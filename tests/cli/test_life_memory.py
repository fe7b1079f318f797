"""Tests that `life` needs little memory however many objects a trace has, and that `check` replays
only if a rule applies. A model of all these objects would take 20 MB or more."""

import pytest

from harness import gctrail, not_sanitized, peak_bytes
from heap_answers import addresses, ask, life
from shapes import HEAP, IDENTITY, shaped

pytestmark = not_sanitized

COUNT = 400_000
SLACK = 12 << 20
NURSERY = 1000

each_promise = pytest.mark.parametrize(
    "promised", [(), ("alloc", "copy"), IDENTITY], ids=["nothing", "no deaths", "identity"]
)


def assert_small(command, trace, *words, status=0):
    assert peak_bytes(command, trace, *words, status=status) < peak_bytes("info", trace) + SLACK


@each_promise
@pytest.mark.parametrize("stride", [16, 4096, 1 << 20])
def test_objects_that_never_move(stride, promised):
    trace, start = shaped("allocations", COUNT, stride, promised), HEAP + (COUNT - 7) * stride
    answer = life(trace, start + stride - 1)
    assert (addresses(answer), answer["summary"]["size"]) == ([start], stride)
    assert_small("life", trace, hex(start))


@each_promise
@pytest.mark.parametrize("shape", ["promotions", "unsized-promotions"])
def test_a_promoted_object(shape, promised):
    trace, index = shaped(shape, COUNT, 32, promised), COUNT - NURSERY - 7
    route = [HEAP + index % NURSERY * 32, HEAP + (NURSERY + index) * 32]
    answer = life(trace, route[-1] + 31)
    assert addresses(answer) == route
    assert (answer["summary"]["size"], answer["summary"]["type"]) == (32, "App.Type0")
    assert_small("life", trace, hex(route[-1]))


@each_promise
def test_an_object_among_others_that_all_move_often(promised):
    trace = shaped("semispace", COUNT, 32, promised)
    route = [HEAP + (moves % 2 * COUNT + 100 + moves) * 32 for moves in range(10)]
    answer = life(trace, route[-1])
    assert addresses(answer) == route and answer["rows"][0]["event"] == "alloc"
    assert_small("life", trace, hex(route[-1]))


@each_promise
def test_the_holder_in_a_large_snapshot(promised):
    trace, start = shaped("list", COUNT, 32, promised), HEAP + (COUNT - 7) * 32
    holders = [row["holder"] for row in life(trace, start)["rows"] if row["slot"]]
    assert holders == [hex(start - 32)]
    assert_small("life", trace, hex(start))


@each_promise
def test_an_address_that_is_reused_all_the_time(promised):
    trace = shaped("reuse", COUNT, 32, promised)
    text = gctrail("life", trace, hex(HEAP)).stdout.decode()
    assert "App.Type0" in text and f"{COUNT // 2 - 1} objects, the last from" in text
    assert_small("life", trace, hex(HEAP))


@pytest.mark.parametrize(
    "promised, options",
    [((), ()), (("alloc", "copy"), ()), (IDENTITY, ("--skip", "no-overlap,phases,root-holds"))],
)
def test_check_replays_nothing_if_no_rule_applies(promised, options):
    trace = shaped("allocations", COUNT, 32, promised)
    answer = ask("check", trace, *options, status=2)
    assert (answer["summary"]["rules_applied"], answer["summary"]["events"]) == (0, 0)
    assert len(answer["summary"]["not_applied"]) == len(answer["summary"]["coverage"])
    assert "no rule could be applied" in answer["notices"]
    assert_small("check", trace, *options, status=2)
