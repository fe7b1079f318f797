/* Tests the history, the occupants and the fate that `life` works out for an address. */
#include "analyze/replay/life/life.h"
#include "scripted_heap.h"

enum { HOLDER = OLD_SPACE + 0x100, SLOT = HOLDER + 16, STORES = 3 };

static gct_life *life_of(const struct gct_context *context, struct gct_life_query query)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_life *life = gct_life_collect(driver, query);
    gct_driver_run(driver);
    return life;
}

/* The first object at NURSERY is stored into SLOT and promoted. The second dies young. */
static struct gct_context two_occupants(void)
{
    begin_heap();
    allocate(HOLDER);
    allocate(NURSERY);
    for (int i = 0; i < STORES; i++)
        gct_emit_wbarrier(at(SLOT), at(NURSERY), at(VTABLE));
    begin_collection(0, 0);
    move(NURSERY, OLD_SPACE);
    end_collection(0, 0);
    allocate(NURSERY);
    begin_collection(1, 0);
    end_collection(1, 0);
    return end_trace();
}

static enum gct_life_action action_at(const gct_life *life, guint row)
{
    return gct_history_row(&life->history, row)->first.action;
}

static void an_object_is_followed_back_through_its_move(void **state)
{
    (void)state;
    struct gct_context context = two_occupants();
    g_autoptr(gct_life) life =
        life_of(&context, (struct gct_life_query){OLD_SPACE + 8, UINT64_MAX, .folds = true});
    assert_int_equal(life->fate, GCT_FATE_ALIVE);
    assert_int_equal(life->summary.addresses->len, 2);
    assert_int_equal(life->history.rows->len, 3);
    assert_int_equal(action_at(life, 0), GCT_LIFE_ALLOCATED);
    assert_int_equal(action_at(life, 2), GCT_LIFE_MOVED);
    const struct gct_history_row *stores = gct_history_row(&life->history, 1);
    assert_int_equal(stores->repeats, STORES - 1);
    assert_int_equal(stores->first.address, NURSERY);
    assert_int_equal(stores->first.slot, SLOT);
    assert_int_equal(stores->last->holder, HOLDER);
    close_trace(&context);
}

static void the_entry_chooses_among_the_occupants(void **state)
{
    (void)state;
    struct gct_context context = two_occupants();
    g_autoptr(gct_life) last =
        life_of(&context, (struct gct_life_query){NURSERY, .entry = UINT64_MAX});
    assert_int_equal(last->occupants.list->len, 2);
    assert_int_equal(last->fate, GCT_FATE_FREED);
    assert_int_equal(action_at(last, 1), GCT_LIFE_UNREACHABLE);
    assert_int_equal(action_at(last, 2), GCT_LIFE_ENDED);

    uint64_t before_reuse = last->summary.allocated_at - 1;
    g_autoptr(gct_life) first =
        life_of(&context, (struct gct_life_query){NURSERY, .entry = before_reuse});
    assert_true(first->is_stale);
    assert_int_equal(first->chosen->moved_to, OLD_SPACE);
    assert_int_equal(first->history.rows->len, STORES + 2);

    g_autoptr(gct_life) none = life_of(&context, (struct gct_life_query){NURSERY, .entry = 0});
    assert_null(none->chosen);
    assert_true(none->caveats[GCT_ONLY_LATER_OCCUPANTS]);
    close_trace(&context);
}

static void the_fate_depends_on_whether_objects_can_move(void **state)
{
    (void)state;
    begin_trace();
    allocate(NURSERY);
    struct gct_context context = end_trace();
    const struct gct_life_query query = {NURSERY, .entry = UINT64_MAX};
    g_autoptr(gct_life) may_move = life_of(&context, query);
    assert_int_equal(may_move->fate, GCT_FATE_UNKNOWN);
    assert_true(may_move->caveats[GCT_MOVES_NOT_PROMISED]);

    context.traits.movement = GCT_OBJECTS_STAY;
    g_autoptr(gct_life) stays = life_of(&context, query);
    assert_int_equal(stays->fate, GCT_FATE_ALIVE);
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_object_is_followed_back_through_its_move),
        SCRATCH_TEST(the_entry_chooses_among_the_occupants),
        SCRATCH_TEST(the_fate_depends_on_whether_objects_can_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
