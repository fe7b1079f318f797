/* Tests the data structures of a profile that need no trace: the tree of stacks, the split of
 * totals by stack, and the address map. */
#include "analyze/profile/address_map.h"
#include "analyze/profile/type_split.h"
#include "scripted_trace.h"

/* Returns the stack that has a frame for each letter, outermost first. */
static struct gct_stack *stack_of(gct_stack_tree *tree, const char *letters)
{
    struct gct_stack *stack = tree->empty;
    for (; *letters; letters++)
        stack = gct_push_exported_name(tree, stack, (char[]){*letters, '\0'});
    return stack;
}

static void each_stack_has_one_weight_on_each_thread(void **state)
{
    (void)state;
    g_autoptr(gct_stack_tree) tree = gct_stack_tree_new(NULL);
    for (uint64_t turn = 0; turn < 9; turn++)
        gct_stack_weight(tree, stack_of(tree, "ab"), turn % 3)->amount += turn;
    assert_int_equal(tree->stacks->len, 3);
    assert_int_equal(tree->weights->len, 3);
    for (uint64_t thread = 0; thread < 3; thread++) {
        assert_int_equal(gct_weight_at(tree, thread)->thread, thread);
        assert_int_equal(gct_weight_at(tree, thread)->amount, 9 + 3 * thread);
    }
}

static void truncation_keeps_the_innermost_frames(void **state)
{
    (void)state;
    struct gct_methods *methods = gct_methods_new(NULL, false);
    gct_stack_tree *tree = gct_stack_tree_sharing(methods, 2);
    assert_ptr_equal(gct_truncate_stack(tree, stack_of(tree, "abcd")), stack_of(tree, "cd"));
    assert_ptr_equal(gct_truncate_stack(tree, stack_of(tree, "ab")), stack_of(tree, "ab"));
    gct_stack_tree_free(tree);
    gct_methods_free(methods);
}

static void an_exported_stack_stops_growing(void **state)
{
    (void)state;
    g_autoptr(gct_stack_tree) tree = gct_stack_tree_new(NULL);
    g_autofree char *letters = g_strnfill(3 * GCT_MAX_EXPORTED_FRAMES, 'r');
    struct gct_stack *stack = gct_push_exported_name(tree, stack_of(tree, letters), "leaf");
    assert_int_equal(stack->depth, GCT_MAX_EXPORTED_FRAMES);
    assert_string_equal(stack->method->name, "leaf");
    assert_string_equal(stack->caller->method->name, "...");
}

static void estimated_parts_add_up_to_the_total(void **state)
{
    (void)state;
    g_autoptr(gct_stack_tree) tree = gct_stack_tree_new(NULL);
    gct_type_split *split = gct_type_split_new(tree);
    struct gct_method *type = gct_method_named(tree->methods, "T");
    gct_type_split_add_sample(split, stack_of(tree, "a"), type, 10, 100);
    gct_type_split_add_sample(split, stack_of(tree, "b"), type, 10, 200);
    gct_type_split_add_total(split, "T", 100, 1000);
    assert_true(gct_type_split_finish(split));
    assert_int_equal(tree->weights->len, 2);
    assert_int_equal(gct_stack_amount(stack_of(tree, "aT")), 333);
    assert_int_equal(gct_stack_amount(stack_of(tree, "bT")), 667);
}

static void exact_samples_are_not_scaled(void **state)
{
    (void)state;
    g_autoptr(gct_stack_tree) tree = gct_stack_tree_new(NULL);
    gct_type_split *split = gct_type_split_new(tree);
    gct_type_split_add_sample(split, stack_of(tree, "a"), gct_method_named(tree->methods, "T"), 10,
                              10);
    gct_type_split_add_total(split, "T", 3, 30);
    assert_false(gct_type_split_finish(split));
    assert_int_equal(gct_stack_amount(stack_of(tree, "aT")), 10);
    const struct gct_weight *rest = gct_weight_at(tree, 1);
    assert_string_equal(rest->stack->caller->method->name, GCT_UNKNOWN_SITE);
    assert_int_equal(rest->count, 2);
    assert_int_equal(rest->amount, 20);
}

static void a_number_follows_its_object(void **state)
{
    (void)state;
    g_autoptr(gct_address_map) map = gct_address_map_new();
    assert_int_equal(gct_address_map_set(map, 0x1000, 7), 0);
    assert_int_equal(gct_address_map_get(map, 0x1001), 0);
    assert_int_equal(gct_address_map_get(map, 0x1008), 0);
    assert_int_equal(gct_address_map_move(map, 0x1000, 0x9000), 7);
    assert_int_equal(gct_address_map_get(map, 0x1000), 0);
    assert_int_equal(gct_address_map_move(map, 0x9000, 0x9000), 7);
    assert_int_equal(gct_address_map_get(map, 0x9000), 7);
    /* An unknown object that moves to the address replaces the known one. */
    assert_int_equal(gct_address_map_move(map, 0x5000, 0x9000), 0);
    assert_int_equal(gct_address_map_get(map, 0x9000), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stack_has_one_weight_on_each_thread),
        cmocka_unit_test(truncation_keeps_the_innermost_frames),
        cmocka_unit_test(an_exported_stack_stops_growing),
        cmocka_unit_test(estimated_parts_add_up_to_the_total),
        cmocka_unit_test(exact_samples_are_not_scaled),
        cmocka_unit_test(a_number_follows_its_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
