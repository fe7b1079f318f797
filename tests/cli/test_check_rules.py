"""Tests each rule of `check` on a few scripted events: when it fires, and when it must not."""

import pytest

from harness import query
from heap_answers import ask, assert_silent, findings, life
from script import MS, Script  # noqa: F401 (the scenes name MS)
from toy_collector import PROMISED

YOUNG, OLD, STATIC = 0x100000, 0x200000, 0x300000
SPACE_BYTES, BLOCK_BYTES = 0x100000, 0x4000
Y, O, SLOT, COPY, LINK, TYPE = YOUNG, OLD, OLD + 8, OLD + 0x100, 0x500, 0x900


def scene(text, settings="", promised=PROMISED + ["block_alloc", "block_free", "block_set_state"]):
    """Records a young object Y and an old object O, followed by the events in `text`.

    The prefix ! marks an event where a finding is expected, and ? marks its evidence. Returns the
    trace, the entries marked with ! and the entries marked with ?."""
    script = Script(settings)
    for kind in promised:
        script.emit("promise", kind)
    marked = {"!": [], "?": []}
    for sentence in expand(f"{OPENING}; {text}"):
        word, *values = sentence.split()
        values = [eval(value) for value in values]
        if word[0] in marked:
            marked[word[0]].append(len(script.events))
            word = word[1:]
        if word in ("thread", "at", "level", "lose_event", "freeze", "thaw", "say"):
            getattr(script, word)(*values)
        else:
            script.emit(word, *values)
    return script.record(), marked["!"], marked["?"]


OPENING = """heap_space YOUNG SPACE_BYTES 0 1 'young'; heap_space OLD SPACE_BYTES 1 0 'old';
    heap_space STATIC SPACE_BYTES -1 0 'static'; block_alloc OLD BLOCK_BYTES;
    alloc Y TYPE 32; alloc O TYPE 32"""
SHORTHANDS = {
    "minor": "world_stopping 0; world_stopped 0; collection_begin 0 0",
    "major": "world_stopping 1; world_stopped 1; collection_begin 0 1",
    "restart": "world_restarting 0; world_restarted 0",
    "free young": "empty YOUNG SPACE_BYTES",
    "end minor": "finish_gray_stack_end 0; free young; collection_end 0 0; restart",
    "end major": "finish_gray_stack_end 1; free young; collection_end 0 1; restart",
}


def expand(text):
    for sentence in map(str.strip, text.split(";")):
        yield from expand(SHORTHANDS[sentence]) if sentence in SHORTHANDS else [sentence]


PROMOTE = "copy Y COPY TYPE 32"
FAULTS = [
    ("no-overlap", Y + 32, "?alloc Y+32 TYPE 32; !alloc Y+56 TYPE 16"),
    ("no-overlap", O, "minor; !copy Y O TYPE 32"),
    ("no-overlap", O, "major; mark O TYPE 32; finish_gray_stack_end 1; !alloc O TYPE 32"),
    ("moved-once", Y, f"minor; ?{PROMOTE}; !copy Y COPY+32 TYPE 32"),
    ("pinned-stays", Y, f"minor; ?pin Y TYPE 32; !{PROMOTE}"),
    ("pinned-stays", Y, f"minor; ?{PROMOTE}; !pin Y TYPE 32"),
    ("pinned-stays", O, "major; !copy O COPY TYPE 32"),
    ("staged-pinned", Y, f"minor; ?pin_stage LINK Y+8; !{PROMOTE}"),
    ("staged-pinned", Y, "minor; ?pin_stage LINK Y; !finish_gray_stack_end 0"),
    ("live-not-freed", O, "major; ?mark O TYPE 32; end major; !empty O 32"),
    ("live-not-freed", O, "minor; end minor; !empty O 32"),
    ("live-not-freed", O, "major; end major; !empty O 16"),
    ("reached-survives", Y, "minor; ?scan_root LINK Y; !finish_gray_stack_end 0"),
    ("reached-survives", O, "major; ?scan_root LINK O; !finish_gray_stack_end 1"),
    ("gray-scanned", O, "major; ?gray_enqueue 0 0 O; !finish_gray_stack_end 1"),
    ("gray-scanned", O, "major; gray_enqueue 0 0 O; ?gray_dequeue 0 0 O; !gray_dequeue 0 0 Y"),
    ("remembered-scanned", Y, "?wbarrier SLOT Y TYPE; minor; !finish_gray_stack_end 0"),
    ("no-dangling", Y, f"minor; ?{PROMOTE}; end minor; !wbarrier SLOT Y TYPE"),
    ("no-dangling", O, "major; end major; !dislink_add LINK O 0"),
    ("no-dangling", O + 8, "minor; !scan_root LINK O+8"),
    ("no-dangling", Y, f"minor; scan_root LINK Y; ?{PROMOTE}; !collection_end 0 0"),
    ("no-missing-remset", Y, "!missing_remset O TYPE 8 Y TYPE 0"),
    ("known-object", COPY, "major; !mark COPY TYPE 32"),
    ("known-object", O, "major; !mark O TYPE 48"),
    ("known-object", O, "major; !scan_process_reference O O+32 0"),
    ("weak-follows", Y, f"?dislink_add LINK Y 0; minor; {PROMOTE}; !collection_end 0 0"),
    ("weak-follows", O, "?dislink_add LINK O 0; major; !collection_end 0 1"),
    (
        "weak-follows",
        Y,
        "?dislink_add LINK Y 0; alloc Y+32 TYPE 32; minor; mark Y+32 TYPE 32;"
        "finish_gray_stack_end 0; copy Y+32 Y TYPE 32; !collection_end 0 0",
    ),
    ("marked-once", O, "major; ?mark O TYPE 32; !mark O TYPE 32"),
    ("swept-in-time", O, "major; end major; major; !finish_gray_stack_end 1"),
    ("blocks", OLD + BLOCK_BYTES, "!alloc OLD+BLOCK_BYTES TYPE 32"),
    ("blocks", O, "!block_free OLD BLOCK_BYTES"),
    ("blocks", OLD, "!block_alloc OLD BLOCK_BYTES"),
    ("blocks", OLD, "?block_set_state OLD BLOCK_BYTES 0 1; !block_set_state OLD BLOCK_BYTES 2 3"),
    ("phases", Y + 32, "minor; !alloc Y+32 TYPE 32; end minor"),
    ("phases", Y, f"world_stopped 0; ?world_restarting 0; !{PROMOTE}"),
    ("phases", O, "minor; !mark O TYPE 32"),
]


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("rule, address, text", FAULTS)
def test_a_rule_fires(rule, address, text, order):
    trace, [entry], evidence = scene(text, f"order={order}")
    first = findings(trace)[0]
    assert (first["rule"], first["entry"], first["address"]) == (rule, entry, hex(address))
    assert set(evidence) <= set(first["evidence"])


def test_each_rule_with_a_case_here_can_be_skipped():
    rules = {rule for rule, _, _ in FAULTS}
    answer = assert_silent(scene(FAULTS[0][2])[0], "--skip", ",".join(rules), status=2)
    skipped = {row["rule"] for row in answer["summary"]["not_applied"] if "--skip" in row["reason"]}
    assert len(rules) == 16 and skipped == rules


SOUND = {
    "a space that is never collected": """alloc STATIC TYPE 32; major; scan_root LINK STATIC;
        end major; wbarrier STATIC+8 STATIC TYPE""",
    "a nursery that becomes old": """heap_space YOUNG SPACE_BYTES 1 0 'old'; minor;
        scan_root LINK Y; collection_end 0 0; restart; wbarrier SLOT Y TYPE""",
    "a space that is given back": """minor; finish_gray_stack_end 0;
        heap_space_removed YOUNG SPACE_BYTES; collection_end 0 0; restart;
        heap_space YOUNG SPACE_BYTES 0 1 'young'; alloc Y+8 TYPE 32""",
    "a store whose value is pinned": """wbarrier SLOT Y TYPE; minor; pin Y TYPE 32;
        collection_end 0 0""",
    "a pinned value in no remembered set": "missing_remset O TYPE 8 Y TYPE 1",
    "an allocation after the pause": "world_stopped 0; alloc Y+32 TYPE 32; world_restarted 0",
    "a store that a concurrent collection meets, with no pauses": f"""collection_begin 0 1;
        mark O TYPE 32; wbarrier SLOT Y TYPE; scan_process_reference O SLOT Y; {PROMOTE};
        ptr_update SLOT Y COPY TYPE 32; finish_gray_stack_end 1; free young; collection_end 0 1;
        collection_begin 0 0; collection_end 0 0""",
    "a time at a lower level": """level 'gc'; minor; collection_end 0 0; restart; level 'objects';
        alloc Y+8 TYPE 32; wbarrier SLOT COPY TYPE""",
    "a dropped allocation": "say 'flush'; lose_event; say 'flush'; at MS; wbarrier SLOT COPY TYPE",
    "an allocation frozen in a pause": """freeze 'alloc' Y+32 TYPE 32; thread 1; at MS;
        minor; pin Y+32 TYPE 32; collection_end 0 0; restart; thread 0; thaw;
        wbarrier SLOT Y+32 TYPE""",
    "a store that is frozen across a pause": f"""freeze 'wbarrier' SLOT Y TYPE; thread 1; at MS;
        minor; {PROMOTE}; end minor; thread 0; thaw; minor; end minor""",
}


@pytest.mark.parametrize("order", ["exact", "epoch"])
@pytest.mark.parametrize("case", SOUND)
def test_no_rule_fires(case, order):
    assert_silent(scene(SOUND[case], f"order={order}")[0])


def test_a_frozen_allocation_beyond_the_scope():
    trace, _, [end] = scene(SOUND["an allocation frozen in a pause"].replace("coll", "?coll"))
    assert_silent(trace, "--until", end)
    assert life(trace, Y + 32)["summary"]["others"] == []


def test_only_exact_order_tells_threads_apart():
    text = "world_restarted 0; wbarrier SLOT Y+32 TYPE; at 1; thread 1; alloc Y+32 TYPE 32"
    assert_silent(scene(text, "order=epoch")[0])
    assert findings(scene(text, "order=exact")[0])[0]["rule"] == "no-dangling"


def test_a_cut_may_hide_the_later_change_to_a_link():
    trace, _, [cut] = scene(
        """world_restarted 0; dislink_remove LINK 0; at 1; thread 1; ?alloc Y+32 TYPE 32;
        dislink_add LINK Y+32 0; minor; end minor""",
        "order=epoch",
    )
    assert_silent(trace, "--since", cut)


def test_checking_resumes_after_a_gap():
    trace, [entry], _ = scene(
        "level 'gc'; level 'objects'; minor; end minor; !wbarrier SLOT Y TYPE"
    )
    answer = ask("check", trace, status=1)
    assert [row["entry"] for row in answer["rows"]] == [entry]
    assert "events are missing" in answer["notices"]


def test_a_forked_child_has_objects_whose_allocation_it_never_logged():
    use = "wbarrier SLOT Y TYPE"
    trace, _, _ = scene(f"say 'fork'; {use}; minor; end minor; {use}")
    [child] = trace.parent.glob("scripted.*.gct")
    [finding] = findings(child)
    assert (finding["rule"], finding["collection"]) == ("no-dangling", "after minor 0")
    assert life(child, Y, status=1)["rows"] == []


def test_a_rule_needs_its_promises():
    text = "major; scan_root LINK O; end major"
    answer = assert_silent(scene(text, promised=["alloc", "copy", "empty", "pin"])[0])
    reasons = {row["rule"]: row["reason"] for row in answer["summary"]["not_applied"]}
    assert reasons["reached-survives"] == "the collector does not promise to log every mark event"
    assert reasons["no-missing-remset"] == "the trace has no missing_remset event to check"
    assert answer["summary"]["rules_applied"] == len(answer["summary"]["coverage"]) - len(reasons)


def test_consequences_are_folded_under_their_cause():
    trace, causes, later = scene(
        """wbarrier SLOT Y TYPE; minor; !finish_gray_stack_end 0; free young; collection_end 0 0;
        restart; ?wbarrier SLOT+8 Y TYPE; !alloc OLD+BLOCK_BYTES TYPE 32"""
    )
    assert [(r["entry"], r["consequences"]) for r in findings(trace)] == list(zip(causes, [1, 0]))
    last = findings(trace, "--all")[-1]
    assert (last["entry"], last["cause"]) == (later[0], causes[0])


def test_the_caps_on_findings():
    stores = [f"world_restarted 0; wbarrier {8 * i + 8} COPY+{8 * i} TYPE" for i in range(1005)]
    trace, _, _ = scene(";".join(stores + ["wbarrier 8 COPY 0"] * 10005))
    answer = ask("check", trace, "--all", status=1)
    assert (answer["summary"]["findings"], answer["summary"]["consequences"]) == (1005, 10005)
    assert len(answer["rows"]) == 11000
    assert "first 1,000 findings" in answer["notices"]
    assert "first 10,000 consequences" in answer["notices"]


def test_objects_that_are_too_small_stop_it():
    trace, _, _ = scene("alloc Y+32 TYPE 4; alloc Y+36 TYPE 4; wbarrier SLOT Y+32 TYPE")
    assert "less than 8 bytes" in assert_silent(trace)["notices"]


def test_garbage_that_is_never_swept_is_not_reported_for_ever():
    trace, _, _ = scene("; ".join(["major; end major"] * 10))
    (row,) = query("check", trace, status=1)["rows"]
    assert (row["rule"], row["address"], row["consequences"]) == ("swept-in-time", hex(O), 1)
