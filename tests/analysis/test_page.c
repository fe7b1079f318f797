/* Tests that the analyses of the HTML report share their passes, and that its findings follow. */
#include "report/page/findings.h"
#include "scripted_heap.h"

#include <string.h>

enum { ROOT_SLOT = 0x10, METHOD = 0x900 };

static unsigned passes;

static void count_pass(double fraction)
{
    passes += fraction >= 1;
}

/* Takes a snapshot of a list that has `length` objects in the old space. */
static void add_snapshot(uintptr_t length)
{
    gct_emit_snapshot_begin();
    for (uintptr_t i = 0; i < length; i++) {
        uintptr_t object = OLD_SPACE + i * OBJECT_BYTES;
        gct_emit_snapshot_object(at(object), at(VTABLE), OBJECT_BYTES);
        if (i + 1 < length)
            gct_emit_snapshot_reference(at(object), 8, at(object + OBJECT_BYTES));
    }
    gct_emit_snapshot_root(at(ROOT_SLOT), at(OLD_SPACE));
    gct_emit_snapshot_totals(length, length - 1, 1);
    gct_emit_snapshot_end();
}

/* In each round the program makes a call and allocates, and a collection promotes the object. */
static struct gct_context record_rounds(uintptr_t rounds)
{
    begin_heap();
    gct_emit_type_name(at(VTABLE), "Node");
    gct_emit_method_name(at(METHOD), "Main");
    gct_emit_root_source(1, "static", false, false, false);
    gct_emit_root_register(at(ROOT_SLOT), 8, 1, NULL, "");
    for (uintptr_t round = 0; round < rounds; round++) {
        set_clock(1000000 * round);
        gct_emit_method_enter(at(METHOD));
        allocate(NURSERY);
        gct_emit_method_leave(at(METHOD));
        gct_emit_world_stopping(0);
        begin_collection((int64_t)round, 0);
        move(NURSERY, OLD_SPACE + round * OBJECT_BYTES);
        add_snapshot(round + 1);
        end_collection((int64_t)round, 0);
        set_clock(1000000 * round + 500);
        gct_emit_world_restarted(0);
    }
    return end_trace();
}

static bool has_finding(const GPtrArray *findings, const char *topic, const char *words)
{
    for (guint i = 0; i < findings->len; i++) {
        const struct gct_report_finding *finding = findings->pdata[i];
        if (strcmp(finding->topic, topic) == 0 && strstr(finding->words->str, words))
            return true;
    }
    return false;
}

static unsigned passes_for(uintptr_t rounds)
{
    struct gct_context context = record_rounds(rounds);
    context.progress = count_pass;
    passes = 0;
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    struct gct_page_analyses analyses = gct_run_page_analyses(driver, true);
    const struct gct_invocation invocation = {.context = &context};
    g_autoptr(GPtrArray) findings = gct_page_findings(&invocation, &analyses);

    assert_int_equal(analyses.summary->pauses->list->len, rounds);
    assert_int_equal(analyses.summary->profile->calls.count, rounds);
    assert_int_equal(analyses.summary->heap->chosen->objects, rounds);
    assert_true(has_finding(findings, "Checks", "No check failed"));
    assert_true(has_finding(findings, "Pauses", "The longest pause"));
    assert_true(has_finding(findings, "Allocations", "The top type"));
    gct_page_analyses_clear(&analyses);
    close_trace(&context);
    return passes;
}

static void the_page_takes_a_few_passes_however_many_snapshots_there_are(void **state)
{
    (void)state;
    unsigned for_few = passes_for(10);
    /* They read the pauses, the snapshots, the sums that are sliced at the pauses, and the rest. */
    assert_in_range(for_few, 1, 4);
    assert_int_equal(passes_for(40), for_few);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_page_takes_a_few_passes_however_many_snapshots_there_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
