/* Tests the analyses of heap snapshots on small heaps: the graph and its invariants, dominators,
 * paths, leaks, and the traits that change them. Object n has the address 0x1000 * n. */
#include "analyze/heap/graph_loader.h"
#include "analyze/heap/results.h"
#include "report/diff.h"
#include "scripted_trace.h"

#define SIZE UINT64_C(1024) /* of every object */

enum type { HOLDER = 1, ITEM, NODE };
/* Each kind of root has a range of one slot, whose address is the kind's number. */
enum root { STATIC = 0x10, STACK = 0x20, WEAK = 0x30 };

static const void *pointer(uint64_t value)
{
    return (const void *)(uintptr_t)value;
}

static uint64_t address_of(uint64_t object)
{
    return 0x1000 * object;
}

static void add_root_kind(enum root root, const char *name)
{
    gct_emit_root_source(root, name, false, root == WEAK, false);
    gct_emit_root_register(pointer(root), 8, root, NULL, "");
}

static void begin_heap_trace(void)
{
    begin_trace();
    gct_emit_type_name(pointer(HOLDER), "Holder");
    gct_emit_type_name(pointer(ITEM), "Item");
    gct_emit_type_name(pointer(NODE), "Node");
    add_root_kind(STATIC, "static");
    add_root_kind(STACK, "stack");
    add_root_kind(WEAK, "weak handle");
}

static void add_root(enum root root, uint64_t object)
{
    gct_emit_snapshot_root(pointer(root), pointer(address_of(object)));
}

static void add_reference(uint64_t from, uint64_t to)
{
    gct_emit_snapshot_reference(pointer(address_of(from)), 8, pointer(address_of(to)));
}

/* Adds an object with up to two references. 0 stands for none. */
static void add_object(uint64_t object, enum type type, uint64_t first, uint64_t second)
{
    gct_emit_snapshot_object(pointer(address_of(object)), pointer(type), SIZE);
    if (first != 0)
        add_reference(object, first);
    if (second != 0)
        add_reference(object, second);
}

/*  static -> 1 -> 2 -> 4 -> 5 <- stack        weak -> 6
 *             \-> 3 ---^                                  */
static struct gct_context diamond(void)
{
    begin_heap_trace();
    gct_emit_snapshot_begin();
    add_object(1, HOLDER, 2, 3);
    add_object(2, NODE, 4, 0);
    add_object(3, NODE, 4, 0);
    add_object(4, HOLDER, 5, 0);
    add_object(5, ITEM, 0, 0);
    add_object(6, NODE, 0, 0);
    add_root(STATIC, 1);
    add_root(STACK, 5);
    add_root(WEAK, 6);
    gct_emit_snapshot_end();
    return end_trace();
}

static gct_snapshot_results *analyse(const struct gct_context *context,
                                     struct gct_snapshot_options options)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_snapshot_results *results = gct_snapshot_results_collect(driver, options);
    gct_driver_run(driver);
    return results;
}

static void keep_graph(void *kept, struct gct_snapshot *snapshot, gct_graph *graph)
{
    (void)snapshot;
    *(gct_graph **)kept = graph;
}

/* Loads the first snapshot. The caller frees the graph, and then the set. */
static gct_graph *load(const struct gct_context *context, gct_snapshot_set **set)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    *set = gct_snapshot_set_collect(driver, NULL, NULL);
    gct_driver_run(driver);
    gct_graph *graph = NULL;
    gct_load_graph(driver, *set, gct_snapshot_at(*set, 0),
                   (struct gct_graph_visitor){.visit = keep_graph, .state = (void *)&graph});
    gct_driver_run(driver);
    assert_true(gct_graph_check(graph));
    return graph;
}

#define ASSERT_CHECK_CATCHES(graph, member, broken) \
    do {                                            \
        __typeof__(member) saved = (member);        \
        (member) = (broken);                        \
        assert_false(gct_graph_check(graph));       \
        (member) = saved;                           \
        assert_true(gct_graph_check(graph));        \
    } while (0)

static void the_check_catches_a_broken_graph(void **state)
{
    (void)state;
    struct gct_context context = diamond();
    g_autoptr(gct_snapshot_set) set = NULL;
    g_autoptr(gct_graph) graph = load(&context, &set);
    ASSERT_CHECK_CATCHES(graph, graph->targets[0], graph->count);
    ASSERT_CHECK_CATCHES(graph, graph->first_reference[2], 0);
    ASSERT_CHECK_CATCHES(graph, graph->reference_count, 4);
    ASSERT_CHECK_CATCHES(graph, graph->addresses[1], graph->addresses[0]);
    ASSERT_CHECK_CATCHES(graph, graph->sizes[1], 1);
    ASSERT_CHECK_CATCHES(graph, graph->vtable_of[1], graph->vtables->len);
    ASSERT_CHECK_CATCHES(graph, g_array_index(graph->roots, struct gct_root, 0).object, GCT_NONE);
    uint8_t certainty[6] = {GCT_AMBIGUOUS, GCT_CERTAIN};
    ASSERT_CHECK_CATCHES(graph, graph->certainty, certainty);
    close_trace(&context);
}

static void an_inconsistent_snapshot_gives_a_valid_graph(void **state)
{
    (void)state;
    begin_heap_trace();
    gct_emit_snapshot_begin();
    add_object(1, HOLDER, 9, 0);
    add_object(2, ITEM, 0, 0);
    add_object(1, HOLDER, 2, 0);
    add_reference(2, 1);
    add_root(STATIC, 8);
    gct_emit_snapshot_end();
    struct gct_context context = end_trace();
    g_autoptr(gct_snapshot_set) set = NULL;
    g_autoptr(gct_graph) graph = load(&context, &set);
    assert_int_equal(graph->count, 2);
    assert_int_equal(graph->reference_count, 2);
    assert_int_equal(graph->snapshot->inconsistencies.dangling, 2);
    assert_int_equal(graph->snapshot->inconsistencies.duplicates, 1);
    close_trace(&context);
}

static void an_object_retains_what_only_it_reaches(void **state)
{
    (void)state;
    struct gct_context context = diamond();
    g_autoptr(gct_snapshot_set) set = NULL;
    g_autoptr(gct_graph) graph = load(&context, &set);
    g_autoptr(gct_dominators) tree = gct_dominators_find(graph);
    static const uint64_t retained_objects[] = {4, 1, 1, 1, 1};
    assert_int_equal(tree->count, G_N_ELEMENTS(retained_objects));
    for (uint32_t position = 0; position < tree->count; position++)
        assert_int_equal(gct_retained_at(tree, position),
                         retained_objects[tree->objects[position]] * SIZE);
    close_trace(&context);
}

static void contents_count_a_nested_type_once(void **state)
{
    (void)state;
    struct gct_context context = diamond();
    g_autoptr(gct_snapshot_results) results =
        analyse(&context, (struct gct_snapshot_options){.contents = true});
    const struct gct_heap_type *holders =
        &g_array_index(results->contents->types, struct gct_heap_type, 1);
    assert_string_equal(holders->name, "Holder");
    assert_int_equal(holders->objects.count, 2);
    assert_int_equal(holders->retained, 4 * SIZE);
    assert_int_equal(results->contents->unreached.count, 1);
    close_trace(&context);
}

static void assert_path_to_item(const struct gct_context *context, const char *root, uint32_t depth)
{
    g_autoptr(gct_snapshot_results) results =
        analyse(context, (struct gct_snapshot_options){.retention.text = "Item"});
    assert_int_equal(results->retention->paths->len, 1);
    const struct gct_retention_path *path =
        &g_array_index(results->retention->paths, struct gct_retention_path, 0);
    assert_string_equal(path->route.root, root);
    assert_int_equal(path->depth, depth);
    assert_int_equal(path->route.steps->len, depth);
    assert_int_equal(path->retained, SIZE);
}

static struct gct_root_kind kind_by_catalogue(uint64_t source, const char *name)
{
    (void)name;
    return (struct gct_root_kind){"catalogued", source == STATIC ? GCT_ROOT_STRONG : GCT_ROOT_WEAK,
                                  false};
}

static void traits_change_the_path(void **state)
{
    (void)state;
    struct gct_context context = diamond();
    assert_path_to_item(&context, "stack", 1);
    context.traits.is_conservative = true;
    assert_path_to_item(&context, "static", 4);
    context.traits.is_conservative = false;
    context.traits.roots = &(struct gct_root_catalogue){.kind_of_range = kind_by_catalogue};
    assert_path_to_item(&context, "catalogued", 4);
    close_trace(&context);
}

static void a_stale_root_follows_its_object(void **state)
{
    (void)state;
    begin_heap_trace();
    gct_emit_world_stopped(0);
    gct_emit_copy(pointer(address_of(1)), pointer(address_of(3)), pointer(ITEM), SIZE);
    gct_emit_copy(pointer(address_of(3)), pointer(address_of(2)), pointer(ITEM), SIZE);
    gct_emit_copy(pointer(address_of(2)), pointer(address_of(1)), pointer(ITEM),
                  SIZE); /* a cycle */
    gct_emit_snapshot_begin();
    add_object(2, ITEM, 0, 0);
    add_root(STATIC, 1);
    gct_emit_snapshot_end();
    struct gct_context context = end_trace();
    g_autoptr(gct_snapshot_results) results =
        analyse(&context, (struct gct_snapshot_options){.contents = true});
    assert_int_equal(results->contents->unreached.count, 1);
    context.traits.logs_roots_before_move = true;
    assert_path_to_item(&context, "static", 1);
    close_trace(&context);
}

#define LEAKY_SNAPSHOTS 4

/* A static list gains two nodes from one snapshot to the next, and each node owns an item. If
 * `last_is_flawed`, the totals of the last snapshot claim an object that it lacks. */
static struct gct_context leaky_list(bool last_is_flawed)
{
    begin_heap_trace();
    for (uint64_t shot = 1; shot <= LEAKY_SNAPSHOTS; shot++) {
        uint64_t nodes = 2 * shot;
        gct_emit_snapshot_begin();
        for (uint64_t node = 1; node <= nodes; node++) {
            add_object(node, NODE, node < nodes ? node + 1 : 0, 100 + node);
            add_object(100 + node, ITEM, 0, 0);
        }
        add_root(STATIC, 1);
        gct_emit_snapshot_totals(2 * nodes + (last_is_flawed && shot == LEAKY_SNAPSHOTS),
                                 2 * nodes - 1, 1);
        gct_emit_snapshot_end();
    }
    return end_trace();
}

static void assert_list_leaks(const gct_leaks *leaks, uint64_t snapshots)
{
    assert_int_equal(leaks->snapshot_count, snapshots);
    assert_int_equal(leaks->suspects->len, 1);
    assert_int_equal(leaks->settled->len, 0);
    const struct gct_leak *leak = gct_leak_at(leaks->suspects, 0);
    assert_int_equal(leak->retained, 4 * snapshots * SIZE);
    assert_int_equal(leak->growth, 4 * (snapshots - 1) * SIZE);
    assert_int_equal(gct_named_part(leak)->count, 2 * snapshots);
    assert_int_equal(leak->parts.items->len, 2);
    assert_string_equal(leak->route.root, "static");
}

static void assert_leak_is_named(const struct gct_context *context, const char *type)
{
    g_autoptr(gct_snapshot_results) results =
        analyse(context, (struct gct_snapshot_options){.leaks = true});
    assert_string_equal(gct_leak_at(results->leaks->suspects, 0)->type, type);
}

static bool is_not_a_node(const char *type)
{
    return !g_str_equal(type, "Node");
}

static void a_leak_is_not_named_after_a_library_type(void **state)
{
    (void)state;
    struct gct_context context = leaky_list(false);
    assert_leak_is_named(&context, "Node");
    context.traits.is_own_type_name = is_not_a_node;
    assert_leak_is_named(&context, "Item");
    close_trace(&context);
}

static unsigned passes;

static void count_pass(double fraction)
{
    passes += fraction >= 1;
}

static void the_page_finds_the_same_leak_in_two_passes(void **state)
{
    (void)state;
    struct gct_context context = leaky_list(false);
    g_autoptr(gct_snapshot_results) alone =
        analyse(&context, (struct gct_snapshot_options){.leaks = true});
    assert_list_leaks(alone->leaks, LEAKY_SNAPSHOTS);

    passes = 0;
    context.progress = count_pass;
    g_autoptr(gct_snapshot_results) page = analyse(&context, GCT_PAGE_SNAPSHOT_OPTIONS);
    assert_int_equal(passes, 2);
    assert_list_leaks(page->leaks, LEAKY_SNAPSHOTS);
    assert_int_equal(page->first_census->bytes, 4 * SIZE);
    assert_int_equal(page->last_census->bytes, 16 * SIZE);
    assert_int_equal(page->retention->objects.count, 16);

    /* The whole list is one stack below its root, and all the items are another. */
    const gct_stack_tree *stacks = page->retained_tree->stacks;
    assert_int_equal(stacks->weights->len, 2);
    assert_string_equal(gct_weight_at(stacks, 1)->stack->method->name, "Item");
    assert_int_equal(gct_weight_at(stacks, 1)->stack->depth, 3);
    assert_int_equal(gct_weight_at(stacks, 1)->amount, 8 * SIZE);
    close_trace(&context);
}

static void a_flaw_that_loading_reveals_changes_the_choice(void **state)
{
    (void)state;
    struct gct_context context = leaky_list(true);
    g_autoptr(gct_snapshot_results) page = analyse(&context, GCT_PAGE_SNAPSHOT_OPTIONS);
    assert_int_equal(gct_snapshot_at(page->snapshots, 3)->flaw, GCT_SNAPSHOT_EVENTS_MISSING);
    assert_int_equal(page->chosen->number, 2);
    assert_int_equal(page->retention->objects.count, 12);
    assert_int_equal(page->last_census->bytes, 12 * SIZE);
    assert_list_leaks(page->leaks, LEAKY_SNAPSHOTS - 1);
    g_autoptr(gct_snapshot_results) alone =
        analyse(&context, (struct gct_snapshot_options){.leaks = true});
    assert_list_leaks(alone->leaks, LEAKY_SNAPSHOTS - 1);
    close_trace(&context);
}

static void an_unknown_ending_stays_unknown_beside_a_damaged_trace(void **state)
{
    (void)state;
    struct gct_context context = diamond();
    /* This is how an SGen file seems to end until a pass has read all of it. */
    ((struct gct_trace_info *)gct_reader_info(context.reader))->ending = GCT_ENDING_UNKNOWN;
    struct gct_context damaged = context;
    damaged.traits.has_damaged_source = true;
    g_autoptr(gct_snapshot_results) before = analyse(&context, (struct gct_snapshot_options){0});
    g_autoptr(gct_snapshot_results) after = analyse(&damaged, (struct gct_snapshot_options){0});
    const struct gct_diff_source sources[2] = {{.snapshots = before->snapshots},
                                               {.snapshots = after->snapshots}};
    g_autoptr(gct_diff) diff = gct_diff_of(sources, GCT_ALLOCS_BY_TYPE, (struct gct_diff_limit){0});
    g_autoptr(gct_result) result = gct_result_new();
    gct_report_diff(diff, (const char *const[]){"a", "b"}, result);
    const struct gct_fact *last =
        &g_array_index(result->summary, struct gct_fact, result->summary->len - 1);
    assert_string_equal(last[-1].column.key, "closed");
    assert_int_equal(last[-1].cell.type, GCT_CELL_NONE);
    assert_string_equal(last->column.key, "damaged");
    assert_true(last->cell.value.u);
    close_trace(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_check_catches_a_broken_graph),
        SCRATCH_TEST(an_inconsistent_snapshot_gives_a_valid_graph),
        SCRATCH_TEST(an_object_retains_what_only_it_reaches),
        SCRATCH_TEST(contents_count_a_nested_type_once),
        SCRATCH_TEST(traits_change_the_path),
        SCRATCH_TEST(a_stale_root_follows_its_object),
        SCRATCH_TEST(a_leak_is_not_named_after_a_library_type),
        SCRATCH_TEST(the_page_finds_the_same_leak_in_two_passes),
        SCRATCH_TEST(a_flaw_that_loading_reveals_changes_the_choice),
        SCRATCH_TEST(an_unknown_ending_stays_unknown_beside_a_damaged_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
