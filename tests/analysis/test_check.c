/* Tests some rules of `check`, and how traits and guarantees change what it finds. */
#include "analyze/replay/check/check.h"
#include "report/advice.h"
#include "report/check.h"
#include "report/notice.h"
#include "scripted_heap.h"

#include <string.h>

enum { ROOT = 0x900 };

static gct_check *check_of(const struct gct_context *context, struct gct_check_options options)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_check *check = gct_check_collect(driver, options);
    gct_driver_run(driver);
    return check;
}

static gct_check *check_trace(struct gct_check_options options)
{
    struct gct_context context = end_trace();
    gct_check *check = check_of(&context, options);
    close_trace(&context);
    return check;
}

static const struct gct_finding *only_cause(const gct_check *check, enum gct_check_rule rule,
                                            enum gct_violation violation)
{
    assert_int_equal(check->cause_count, 1);
    const struct gct_finding *finding = check->findings->pdata[0];
    assert_int_equal(finding->rule, rule);
    assert_int_equal(finding->violation, violation);
    return finding;
}

static void a_correct_collection_has_no_finding(void **state)
{
    (void)state;
    begin_heap();
    allocate(NURSERY);
    allocate(NURSERY + OBJECT_BYTES);
    begin_collection(0, 0);
    gct_emit_scan_root(at(ROOT), at(NURSERY));
    move(NURSERY, OLD_SPACE);
    end_collection(0, 0);
    g_autoptr(gct_check) check =
        check_trace((struct gct_check_options){.skipped[GCT_PHASES] = true});
    assert_int_equal(check->cause_count, 0);
    assert_int_equal(check->collections, 1);
    assert_int_equal(check->peak_objects, 3);
    assert_true(gct_is_complete(&check->completeness, GCT_HEAP_FAMILIES));
    assert_int_equal(check->coverage[GCT_REACHED_SURVIVES].status, GCT_RULE_APPLIES);
    assert_int_equal(check->coverage[GCT_PHASES].status, GCT_RULE_IS_SKIPPED);
    assert_int_equal(check->coverage[GCT_MARKED_ONCE].status, GCT_RULE_LACKS_EVENTS);
    const struct gct_rule_coverage *remembered = &check->coverage[GCT_REMEMBERED_SCANNED];
    assert_int_equal(remembered->status, GCT_RULE_LACKS_GUARANTEES);
    assert_int_equal(remembered->missing_count, 1);
    assert_int_equal(remembered->missing[0], GCT_EV_scan_process_reference);
}

static void a_pinned_object_must_not_move(void **state)
{
    (void)state;
    begin_heap();
    allocate(NURSERY);
    begin_collection(0, 0);
    gct_emit_pin(at(NURSERY), at(VTABLE), OBJECT_BYTES);
    move(NURSERY, OLD_SPACE);
    end_collection(0, 0);
    g_autoptr(gct_check) check = check_trace((struct gct_check_options){0});
    const struct gct_finding *finding = only_cause(check, GCT_PINNED_STAYS, GCT_MOVED_AFTER_PIN);
    assert_int_equal(finding->address, NURSERY);
    assert_int_equal(finding->destination, OLD_SPACE);
    assert_int_equal(finding->evidence.entries[0], finding->entry - 1);
    assert_true(finding->position.collection.is_known && !finding->position.is_after);
}

static void a_lost_object_is_the_cause_of_its_dangling_use(void **state)
{
    (void)state;
    begin_heap();
    allocate(NURSERY);
    begin_collection(0, 0);
    gct_emit_scan_root(at(ROOT), at(NURSERY));
    end_collection(0, 0);
    gct_emit_wbarrier(at(ROOT), at(NURSERY), at(VTABLE));
    g_autoptr(gct_check) check =
        check_trace((struct gct_check_options){.lists_consequences = true});
    const struct gct_finding *cause =
        only_cause(check, GCT_REACHED_SURVIVES, GCT_REACHED_NOT_TRACED);
    assert_int_equal(cause->slot, ROOT);
    assert_int_equal(cause->history.lookup, GCT_LOOK_AHEAD);
    assert_int_equal(cause->history.freed_at, cause->entry + 1);
    assert_int_equal(check->findings->len, 2);
    const struct gct_finding *consequence = check->findings->pdata[1];
    assert_int_equal(consequence->violation, GCT_NO_OBJECT_THERE);
    assert_ptr_equal(consequence->cause, cause);
}

static void a_forked_process_may_use_an_unknown_object(void **state)
{
    (void)state;
    begin_heap();
    gct_emit_wbarrier(at(ROOT), at(OLD_SPACE), at(VTABLE));
    struct gct_context context = end_trace();
    g_autoptr(gct_check) fresh = check_of(&context, (struct gct_check_options){0});
    only_cause(fresh, GCT_NO_DANGLING, GCT_NO_OBJECT_THERE);

    context.traits.begins_after_fork = true;
    g_autoptr(gct_check) forked = check_of(&context, (struct gct_check_options){0});
    assert_int_equal(forked->cause_count, 0);
    close_trace(&context);
}

static void nothing_is_replayed_without_promises(void **state)
{
    (void)state;
    begin_trace();
    allocate(NURSERY);
    allocate(NURSERY);
    g_autoptr(gct_check) check = check_trace((struct gct_check_options){0});
    assert_false(check->was_replayed);
    assert_true(check->has_object_events);
    assert_int_equal(check->rules_applied, 0);
}

/* Advice on recording every allocation would not do, since no rule applies to those alone. */
static void a_trace_without_objects_gets_advice_on_the_collectors_steps(void **state)
{
    (void)state;
    begin_trace();
    struct gct_context context = end_trace();
    g_autoptr(gct_check) check = check_of(&context, (struct gct_check_options){0});
    g_autoptr(gct_result) result = gct_result_new();
    gct_report_check(&context, check, result);
    assert_int_equal(result->notices->len, 1);
    const struct gct_notice *notice = gct_notice_at(result, 0);
    assert_int_equal(notice->code, GCT_NOTICE_NOTHING_TO_CHECK);
    assert_non_null(
        strstr(notice->text, gct_advice(&context, GCT_NEED_COLLECTOR_STEPS).value.text));
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_correct_collection_has_no_finding),
        SCRATCH_TEST(a_pinned_object_must_not_move),
        SCRATCH_TEST(a_lost_object_is_the_cause_of_its_dangling_use),
        SCRATCH_TEST(a_forked_process_may_use_an_unknown_object),
        SCRATCH_TEST(nothing_is_replayed_without_promises),
        SCRATCH_TEST(a_trace_without_objects_gets_advice_on_the_collectors_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
