/* Tests the search for holders: on small heaps of known shapes, and on random heaps against a model
 * that makes each cut and marks what is left. */
#include "analyze/heap/graph_loader.h"
#include "analyze/heap/holders.h"
#include "scripted_trace.h"

enum type { ITEM = 1, SERVER, TABLE, ARRAY, NODE, TYPE_END };
enum root { FIRST = 1, SECOND, THIRD, STACK, CONDITIONAL, WEAK, ROOT_END };
/* The offsets of fields. An array's slots have no names, whatever their offset. */
enum field { A = 8, B = 16, C = 24 };
enum { SIZE = 32, MANY = 20, MAX_OBJECTS = 256, ROUNDS = 600 };

struct reference {
    uint32_t from;
    uint32_t offset;
    uint32_t to;
    bool is_ambiguous;
};

/* The heap that a test builds. Objects have the same numbers here as in its graph. */
static struct {
    GArray *references;
    enum type types[MAX_OBJECTS];
    uint32_t count;
    struct gct_context context;
    gct_snapshot_set *set;
    gct_graph *graph;
    bool wants_lasting;
    gct_holders *holders;
} heap;

static const void *pointer(uint64_t value)
{
    return (const void *)(uintptr_t)value;
}

static const void *address_of(uint32_t object)
{
    return pointer(0x1000 * ((uint64_t)object + 1));
}

static const void *slot_of(enum root root)
{
    return pointer(0x10 * (uint64_t)root);
}

static void begin_snapshot(bool has_field_names)
{
    static const char *const types[] = {NULL, "Item", "Server", "Table", "Array", "Node"};
    static const char *const kinds[] = {NULL, "first", "second", "third", "stack", "queue", "weak"};
    heap.references = g_array_new(FALSE, FALSE, sizeof(struct reference));
    heap.count = 0;
    heap.wants_lasting = false;
    begin_trace();
    for (enum type type = ITEM; type < TYPE_END; type++) {
        gct_emit_type_name(pointer(type), types[type]);
        if (!has_field_names || type == ARRAY)
            continue;
        gct_emit_field_name(pointer(type), A, "a");
        gct_emit_field_name(pointer(type), B, "b");
        gct_emit_field_name(pointer(type), C, "c");
    }
    for (enum root root = FIRST; root < ROOT_END; root++) {
        gct_emit_root_source(root, kinds[root], false, root == WEAK, root == CONDITIONAL);
        gct_emit_root_register(slot_of(root), 8, root, NULL, "");
    }
    gct_emit_snapshot_begin();
}

static uint32_t add(enum type type)
{
    assert_true(heap.count < MAX_OBJECTS);
    heap.types[heap.count] = type;
    return heap.count++;
}

static uint32_t refer(uint32_t from, uint32_t offset, uint32_t to)
{
    g_array_append_vals(heap.references, &(struct reference){from, offset, to, false}, 1);
    return to;
}

static void make_last_ambiguous(void)
{
    g_array_index(heap.references, struct reference, heap.references->len - 1).is_ambiguous = true;
}

static uint32_t hold(enum root root, uint32_t object)
{
    gct_emit_snapshot_root(slot_of(root), address_of(object));
    return object;
}

static uint32_t add_items(void)
{
    for (int i = 0; i < MANY; i++)
        add(ITEM);
    return heap.count - MANY;
}

/* Returns a table, which is followed by its array. */
static uint32_t add_table(uint32_t first, uint32_t count)
{
    uint32_t table = add(TABLE);
    uint32_t array = refer(table, A, add(ARRAY));
    for (uint32_t i = 0; i < count; i++)
        refer(array, 8 * i, first + i);
    return table;
}

/* Returns the first of MANY objects that are linked both ways. */
static uint32_t add_chain(enum type type)
{
    uint32_t first = add(type);
    for (uint32_t last = first; last + 1 < first + MANY; last++)
        refer(refer(last, A, add(type)), B, last);
    return first;
}

static void keep_graph(void *state, struct gct_snapshot *snapshot, gct_graph *graph)
{
    (void)state;
    (void)snapshot;
    heap.graph = graph;
}

static void end_snapshot(void)
{
    for (uint32_t object = 0; object < heap.count; object++) {
        gct_emit_snapshot_object(address_of(object), pointer(heap.types[object]), SIZE);
        for (guint i = 0; i < heap.references->len; i++) {
            struct reference at = g_array_index(heap.references, struct reference, i);
            if (at.from == object && at.is_ambiguous)
                gct_emit(DOUBTFUL_REFERENCE,
                         (const gct_value[]){gct_addr(address_of(object)), gct_u64(at.offset),
                                             gct_addr(address_of(at.to)), gct_flag(true)},
                         4);
            else if (at.from == object)
                gct_emit_snapshot_reference(address_of(object), at.offset, address_of(at.to));
        }
    }
    gct_emit_snapshot_end();
    heap.context = end_trace();
    g_autoptr(gct_driver) driver = gct_driver_new(&heap.context);
    heap.set = gct_snapshot_set_collect(driver, NULL, NULL);
    gct_driver_run(driver);
    gct_load_graph(driver, heap.set, gct_snapshot_at(heap.set, 0),
                   (struct gct_graph_visitor){.visit = keep_graph});
    gct_driver_run(driver);
}

static void free_heap(void)
{
    g_clear_pointer(&heap.holders, gct_holders_free);
    gct_graph_free(heap.graph);
    gct_snapshot_set_free(heap.set);
    close_trace(&heap.context);
    g_array_unref(heap.references);
}

/* The model */

static bool is_cut(unsigned cuts, bool is_root, uint32_t index)
{
    for (uint32_t i = 0; i < heap.holders->count; i++) {
        const struct gct_cut *cut = &heap.holders->list[i].cut;
        for (guint k = 0; cuts & 1U << i && is_root == !cut->owner && k < cut->indexes->len; k++)
            if (g_array_index(cut->indexes, uint32_t, k) == index)
                return true;
    }
    return false;
}

enum rank { STRONG_RANK, RELEASED_RANK, CONDITIONAL_RANK, WEAK_RANK };

static enum rank rank_of(const struct gct_root *root)
{
    if (root->strength != GCT_ROOT_STRONG)
        return root->strength == GCT_ROOT_WEAK ? WEAK_RANK : CONDITIONAL_RANK;
    return root->is_stack && heap.holders->releases_stacks ? RELEASED_RANK : STRONG_RANK;
}

/* Marks what the roots of one rank reach if `cuts` are made. It starts at no object in `taken`, and
 * enters none in `barred`. */
static void mark(enum rank rank, unsigned cuts, const bool *taken, const bool *barred, bool *marks)
{
    const gct_graph *graph = heap.graph;
    for (uint32_t i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (rank_of(root) == rank && !taken[root->object] && !is_cut(cuts, true, i))
            marks[root->object] = true;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t from = 0; from < graph->count; from++) {
            for (uint32_t i = graph->first_reference[from];
                 marks[from] && i < graph->first_reference[from + 1]; i++) {
                uint32_t to = graph->targets[i];
                if (!marks[to] && !barred[to] && !is_cut(cuts, false, i))
                    marks[to] = has_changed = true;
            }
        }
    }
}

/* Returns the bytes of the survivors. */
static uint64_t find_survivors(unsigned cuts, bool *survives)
{
    bool none[MAX_OBJECTS] = {0};
    bool is_strong[MAX_OBJECTS] = {0};
    memset(survives, 0, MAX_OBJECTS);
    bool is_taken[MAX_OBJECTS] = {0};
    mark(STRONG_RANK, 0, none, none, is_strong);
    mark(STRONG_RANK, 0, none, none, is_taken);
    mark(RELEASED_RANK, 0, none, none, is_taken);
    mark(STRONG_RANK, cuts, none, none, survives);
    mark(RELEASED_RANK, cuts, is_strong, is_strong, survives);
    mark(CONDITIONAL_RANK, cuts, is_taken, is_strong, survives);
    uint64_t bytes = 0;
    for (uint32_t object = 0; object < heap.count; object++)
        bytes += survives[object] ? SIZE : 0;
    return bytes;
}

static void assert_cut_is_as_named(const struct gct_holder *holder)
{
    const gct_graph *graph = heap.graph;
    const struct gct_cut *cut = &holder->cut;
    assert_true(cut->indexes->len > 0);
    for (guint i = 0; i < cut->indexes->len; i++) {
        uint32_t index = g_array_index(cut->indexes, uint32_t, i);
        if (!cut->owner) {
            assert_string_equal(gct_root_at(graph, index)->name, holder->route.root);
            continue;
        }
        uint32_t from = 0;
        while (graph->first_reference[from + 1] <= index)
            from++;
        assert_string_equal(gct_type_name_of(graph, from), cut->owner);
        const char *field = graph->offsets ? gct_metadata_field(graph->metadata, heap.types[from],
                                                                graph->offsets[index])
                                           : NULL;
        assert_true(!field || g_ptr_array_find(cut->fields, field, NULL));
    }
}

/* Finds the holders of all items, and compares them with the model. */
static void find_holders(bool is_complete)
{
    end_snapshot();
    uint32_t items[MAX_OBJECTS];
    size_t count = 0;
    for (uint32_t object = 0; object < heap.count; object++)
        if (heap.types[object] == ITEM)
            items[count++] = object;
    const gct_holders *holders = heap.holders =
        (heap.wants_lasting ? gct_lasting_holders_find : gct_holders_find)(heap.graph, items,
                                                                           count);
    bool survives[MAX_OBJECTS];
    uint64_t before = find_survivors(0, survives);
    assert_int_equal(holders->freed_bytes, before - find_survivors(UINT8_MAX, survives));
    is_complete &= !holders->is_truncated;
    for (size_t item = 0; is_complete && item < count; item++)
        assert_false(survives[items[item]]);
    for (uint32_t i = 0; i < holders->count; i++) {
        const struct gct_holder *holder = &holders->list[i];
        assert_cut_is_as_named(holder);
        assert_int_equal(holder->freed_bytes, before - find_survivors(1U << i, survives));
        /* It holds the items that survive if every other holder is cut. */
        find_survivors(~(1U << i), survives);
        uint32_t held = 0;
        for (size_t item = 0; item < count; item++) {
            bool is_held = holders->held_by[item] >> i & 1;
            assert_true(is_complete ? is_held == survives[items[item]]
                                    : is_held <= survives[items[item]]);
            held += is_held;
        }
        assert_int_equal(holder->held_count, held);
        assert_true(held > 0);
        assert_true(i == 0 || holder[-1].is_ambiguous <= holder->is_ambiguous);
    }
}

/* Each holder is written as its root, its cut, the items that it holds and the objects freed. */
static void assert_holders(const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < heap.holders->count; i++) {
        const struct gct_holder *holder = &heap.holders->list[i];
        g_string_append_printf(text, "%s%s %s", holder->is_ambiguous ? "?" : "", holder->route.root,
                               holder->cut.owner ? holder->cut.owner : "root");
        for (guint k = 0; k < holder->cut.fields->len; k++)
            g_string_append_printf(text, ".%s", (const char *)holder->cut.fields->pdata[k]);
        g_string_append_printf(text, " %u %u, ", holder->held_count,
                               (unsigned)(holder->freed_bytes / SIZE));
    }
    g_string_append_printf(text, "all %u", (unsigned)(heap.holders->freed_bytes / SIZE));
    assert_string_equal(text->str, expected);
    free_heap();
}

static void random_heaps_agree_with_the_model(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    int with_several = 0;
    for (int round = 0; round < ROUNDS; round++) {
        begin_snapshot(g_rand_boolean(random));
        int count = g_rand_int_range(random, 2, 40);
        int type_end = g_rand_int_range(random, SERVER + 1, TYPE_END + 1);
        for (int i = 0; i < count; i++)
            add(g_rand_int_range(random, 0, 5) ? g_rand_int_range(random, SERVER, type_end) : ITEM);
        for (int left = g_rand_int_range(random, count, 3 * count); left > 0; left--) {
            int from = g_rand_int_range(random, 0, count);
            int to = g_rand_int_range(random, round % 2 ? 0 : from, count);
            refer((uint32_t)from, A * (uint32_t)g_rand_int_range(random, 1, 4), (uint32_t)to);
            if (round % 5 == 0 && g_rand_int_range(random, 0, 6) == 0)
                make_last_ambiguous();
        }
        bool has_stack = false;
        for (int left = g_rand_int_range(random, 1, 7); left > 0; left--) {
            enum root root = g_rand_int_range(random, FIRST, ROOT_END);
            has_stack |= root == STACK;
            hold(root, (uint32_t)g_rand_int_range(random, 0, count / 2));
        }
        heap.wants_lasting = g_rand_boolean(random);
        find_holders(!has_stack);
        with_several += heap.holders->count > 1;
        free_heap();
    }
    assert_true(with_several > ROUNDS / 5);
}

static void routes_part_at_the_roots(void **state)
{
    (void)state;
    begin_snapshot(true);
    uint32_t items = add_items();
    hold(FIRST, add_table(items, MANY));
    hold(SECOND, add_table(items, MANY / 2));
    find_holders(true);
    assert_holders("first root 20 12, second root 10 2, all 24");

    begin_snapshot(true);
    hold(SECOND, hold(FIRST, add_table(add_items(), MANY)));
    find_holders(true);
    assert_holders("first root 20 0, second root 20 0, all 22");
}

static void routes_part_at_an_object(void **state)
{
    (void)state;
    for (int has_names = 0; has_names <= 1; has_names++) {
        begin_snapshot(has_names);
        uint32_t items = add_items();
        uint32_t server = hold(FIRST, add(SERVER));
        refer(server, A, add_table(items, MANY));
        refer(server, B, add_table(items, MANY));
        /* Neither a second way to the server nor a way back to it is a further holder. */
        refer(hold(SECOND, add(NODE)), A, server);
        refer(items, A, server);
        find_holders(true);
        assert_holders(has_names ? "first Server.a 20 2, first Server.b 20 2, all 24"
                                 : "first Server 20 2, first Server 20 2, all 24");
    }
}

static void ways_to_the_owner_are_one_holder(void **state)
{
    (void)state;
    begin_snapshot(true);
    uint32_t server = hold(FIRST, add(SERVER));
    refer(server, B, add_table(add_items(), MANY));
    refer(hold(SECOND, add(NODE)), A, server);
    find_holders(true);
    assert_holders("first Server.b 20 22, all 22");
}

static void a_map_with_a_linked_list_is_one_holder(void **state)
{
    (void)state;
    for (int has_names = 0; has_names <= 1; has_names++) {
        begin_snapshot(has_names);
        uint32_t nodes = add_chain(NODE);
        for (uint32_t i = 0; i < MANY; i++)
            refer(nodes + i, C, add(ITEM));
        uint32_t cache = hold(FIRST, add(SERVER));
        refer(cache, A, nodes);
        refer(cache, B, nodes + MANY - 1);
        refer(cache, C, add_table(nodes, MANY));
        find_holders(true);
        assert_holders("first root 20 43, all 43");
    }
}

static void the_head_and_tail_of_a_list_of_items_are_one_holder(void **state)
{
    (void)state;
    begin_snapshot(true);
    uint32_t items = add_chain(ITEM);
    uint32_t server = hold(FIRST, add(SERVER));
    refer(server, A, items);
    refer(server, B, items + MANY - 1);
    refer(server, C, add_table(items, MANY));
    find_holders(true);
    assert_holders("first Server.c 20 2, first Server.a.b 20 0, all 22");
}

static void a_stack_that_only_works_on_a_holder_is_not_listed(void **state)
{
    (void)state;
    begin_snapshot(true);
    uint32_t items = add_items();
    hold(STACK, hold(FIRST, add_table(items, MANY)));
    hold(STACK, items + 3);
    find_holders(false);
    assert_holders("first Table.a 20 20, all 20");
}

static void a_stack_with_its_own_container_is_listed(void **state)
{
    (void)state;
    begin_snapshot(true);
    uint32_t items = add_items();
    hold(STACK, add_table(items, MANY));
    hold(FIRST, add_table(items, MANY));
    find_holders(true);
    assert_holders("first root 20 2, stack root 20 2, all 24");
}

static void a_route_from_a_stack_starts_at_the_outermost_object(void **state)
{
    (void)state;
    begin_snapshot(true);
    /* Only an array with many references counts as a container. */
    for (int i = 0; i < 10; i++)
        add_items();
    uint32_t table = add_table(0, 10 * MANY);
    hold(STACK, table + 1);
    refer(hold(STACK, add(SERVER)), B, table);
    find_holders(true);
    const struct gct_route_step *steps = (const void *)heap.holders->list[0].route.steps->data;
    assert_string_equal(steps[0].type, "Server");
    assert_string_equal(steps[1].field, "b");
    assert_holders("stack root 200 203, all 203");
}

static void lasting_holders_leave_out_work_in_progress(void **state)
{
    (void)state;
    for (int has_own_container = 0; has_own_container <= 1; has_own_container++) {
        begin_snapshot(true);
        uint32_t items = add_items();
        hold(FIRST, add_table(items, MANY));
        hold(STACK, hold(SECOND, add_table(items, MANY)) + 1);
        uint32_t copy = add_table(items, MANY - 1);
        if (has_own_container)
            refer(hold(STACK, add(SERVER)), A, copy);
        else
            hold(STACK, copy);
        heap.wants_lasting = true;
        find_holders(true);
        assert_holders(has_own_container
                           ? "first root 20 2, second Array 20 0, stack root 19 3, all 25"
                           : "first root 20 2, second root 20 2, all 24");
    }
}

static void an_ambiguous_holder_comes_last(void **state)
{
    (void)state;
    begin_snapshot(false);
    uint32_t items = add_items();
    uint32_t table = add_table(items, MANY - 2);
    refer(hold(FIRST, add(SERVER)), A, table);
    make_last_ambiguous();
    hold(SECOND, add_table(items + MANY - 2, 2));
    find_holders(true);
    assert_holders("second root 2 4, ?first root 18 21, all 25");
}

static void too_many_holders_truncate_the_list(void **state)
{
    (void)state;
    for (uint32_t count = GCT_MAX_HOLDERS; count <= GCT_MAX_HOLDERS + 1; count++) {
        begin_snapshot(true);
        uint32_t items = add_items();
        for (uint32_t i = 0; i < count; i += 3) {
            uint32_t server = hold(FIRST + i / 3, add(SERVER));
            for (uint32_t field = 0; field < MIN(3, count - i); field++)
                refer(server, A * (field + 1), add_table(items, MANY));
        }
        find_holders(true);
        assert_int_equal(heap.holders->count, GCT_MAX_HOLDERS);
        assert_int_equal(heap.holders->is_truncated, count > GCT_MAX_HOLDERS);
        free_heap();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(routes_part_at_the_roots),
        SCRATCH_TEST(routes_part_at_an_object),
        SCRATCH_TEST(ways_to_the_owner_are_one_holder),
        SCRATCH_TEST(a_map_with_a_linked_list_is_one_holder),
        SCRATCH_TEST(the_head_and_tail_of_a_list_of_items_are_one_holder),
        SCRATCH_TEST(a_stack_that_only_works_on_a_holder_is_not_listed),
        SCRATCH_TEST(a_stack_with_its_own_container_is_listed),
        SCRATCH_TEST(a_route_from_a_stack_starts_at_the_outermost_object),
        SCRATCH_TEST(lasting_holders_leave_out_work_in_progress),
        SCRATCH_TEST(an_ambiguous_holder_comes_last),
        SCRATCH_TEST(too_many_holders_truncate_the_list),
        SCRATCH_TEST(random_heaps_agree_with_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
