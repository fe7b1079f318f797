/* Tests the object map against a plain list, and tests that its invariant check finds a broken map.
 */
#include "analyze/replay/model/object_map.h"
#include "support/support.h"

enum { STEPS = 20000, MAX_OBJECTS = 1500 };

struct trial {
    GRand *random;
    struct gct_object_map map;
    GArray *list; /* of struct gct_object, by address */
    guint next_visit;
    uint64_t kept_of_three; /* a sweep leaves the objects whose id modulo 3 is below this */
};

static struct gct_object *listed(const struct trial *trial, guint index)
{
    return &g_array_index(trial->list, struct gct_object, index);
}

static bool overlaps(const struct gct_object *object, struct gct_address_range range)
{
    return object->extent.start < gct_range_end(range) &&
           range.start < gct_range_end(object->extent);
}

static uint64_t below(const struct trial *trial, int32_t limit)
{
    return (uint64_t)g_rand_int_range(trial->random, 0, limit);
}

/* Returns a range near either end of memory, or in places that share a cell of the regions' cache.
 */
static struct gct_address_range random_range(const struct trial *trial)
{
    static const uint64_t bases[] = {0, 1ULL << 32, 1ULL << 47, UINT64_MAX - 40000};
    static const int32_t longest[] = {1, 1, 9, 9, 9, 40, 40, 40, 600, 600, 40000};
    uint64_t start = bases[below(trial, G_N_ELEMENTS(bases))] + below(trial, 40000);
    uint64_t size = GCT_GRANULE_BYTES + below(trial, longest[below(trial, G_N_ELEMENTS(longest))]);
    return gct_range_of(start, size);
}

static const struct gct_object *highest_in(const struct trial *trial,
                                           struct gct_address_range range)
{
    for (guint i = trial->list->len; i-- > 0;)
        if (overlaps(listed(trial, i), range))
            return listed(trial, i);
    return NULL;
}

static void assert_same(const struct gct_object *found, const struct gct_object *expected)
{
    assert_int_equal(found ? found->id : 0, expected ? expected->id : 0);
    if (found && expected)
        assert_memory_equal(&found->extent, &expected->extent, sizeof found->extent);
}

static void look_up(const struct trial *trial, struct gct_address_range range)
{
    const struct gct_object *around = highest_in(trial, (struct gct_address_range){range.start, 1});
    assert_same(gct_map_overlapping(&trial->map, range), highest_in(trial, range));
    assert_same(gct_map_around(&trial->map, range.start), around);
    assert_same(gct_map_at(&trial->map, range.start),
                around && around->extent.start == range.start ? around : NULL);
    if (around)
        assert_same(gct_map_at(&trial->map, around->extent.start), around);
}

static void add(struct trial *trial, struct gct_address_range extent, uint64_t id)
{
    struct gct_object *object = gct_map_add(&trial->map, extent);
    *object = (struct gct_object){.extent = object->extent, .id = id};
    guint index = 0;
    while (index < trial->list->len && listed(trial, index)->extent.start < extent.start)
        index++;
    g_array_insert_vals(trial->list, index, &(struct gct_object){.extent = extent, .id = id}, 1);
}

static bool visit(void *user_data, struct gct_object *object)
{
    struct trial *trial = user_data;
    assert_true(trial->next_visit < trial->list->len);
    assert_same(object, listed(trial, trial->next_visit));
    bool removes = object->id % 3 >= trial->kept_of_three;
    if (removes)
        g_array_remove_index(trial->list, trial->next_visit);
    else
        trial->next_visit++;
    return removes;
}

static void sweep(struct trial *trial, struct gct_address_range range)
{
    trial->kept_of_three = below(trial, 4);
    trial->next_visit = 0;
    while (trial->next_visit < trial->list->len &&
           !overlaps(listed(trial, trial->next_visit), range))
        trial->next_visit++;
    gct_map_sweep(&trial->map, range, visit, trial);
    assert_false(trial->next_visit < trial->list->len &&
                 overlaps(listed(trial, trial->next_visit), range));
}

static void random_steps_agree_with_a_list(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct gct_object));
    struct trial trial = {.random = random, .list = list};
    gct_map_init(&trial.map);
    uint64_t peak = 0;
    for (uint64_t step = 1; step <= STEPS; step++) {
        struct gct_address_range range = random_range(&trial);
        look_up(&trial, range);
        if (list->len > MAX_OBJECTS || step % 5000 == 0)
            sweep(&trial, GCT_ALL_ADDRESSES);
        else if (below(&trial, 8) == 0)
            sweep(&trial, range);
        else if (range.size >= GCT_GRANULE_BYTES && !highest_in(&trial, range))
            add(&trial, range, step);
        peak = MAX(peak, list->len);
        assert_int_equal(trial.map.count, list->len);
        if (step % 16 == 0)
            assert_true(gct_map_is_consistent(&trial.map));
    }
    assert_int_equal(trial.map.peak_count, peak);
    assert_true(peak > 100 && !trial.map.has_collision);
    gct_map_clear(&trial.map);
}

static void a_line_takes_an_object_in_every_granule_and_no_more(void **state)
{
    (void)state;
    struct gct_object_map map;
    gct_map_init(&map);
    for (uint64_t i = GCT_LINE_GRANULES; i-- > 0;)
        gct_map_add(&map, (struct gct_address_range){i * GCT_GRANULE_BYTES, 4})->id = i;
    for (uint64_t i = 0; i < GCT_LINE_GRANULES; i++)
        assert_int_equal(gct_map_around(&map, i * GCT_GRANULE_BYTES + 3)->id, i);
    assert_false(map.has_collision);
    gct_map_add(&map, (struct gct_address_range){4, 4});
    assert_true(map.has_collision && gct_map_is_consistent(&map));
    gct_map_clear(&map);
}

/* Damages one invariant at a time, and repairs it again. */
#define ASSERT_CAUGHT(member, wrong_value)         \
    do {                                           \
        __typeof__(member) right_value = (member); \
        (member) = (wrong_value);                  \
        assert_false(gct_map_is_consistent(&map)); \
        (member) = right_value;                    \
        assert_true(gct_map_is_consistent(&map));  \
    } while (0)

static void the_invariant_check_finds_a_broken_map(void **state)
{
    (void)state;
    struct gct_object_map map;
    gct_map_init(&map);
    gct_map_add(&map, (struct gct_address_range){0, 32});
    gct_map_add(&map, (struct gct_address_range){32, 32});
    gct_map_add(&map, (struct gct_address_range){GCT_CACHE_SPAN_BYTES, 32});
    struct gct_region *region = gct_range_set_find(&map.regions, 0);
    struct gct_object *objects = region->lines[0].objects;

    ASSERT_CAUGHT(objects[0].extent.size, 33);
    ASSERT_CAUGHT(objects[1].extent.size, GCT_CACHE_SPAN_BYTES);
    ASSERT_CAUGHT(objects[1].extent.size, 0);
    ASSERT_CAUGHT(objects[1].extent.start, 40);
    ASSERT_CAUGHT(objects[1].extent.start, 32 + GCT_LINE_BYTES);
    ASSERT_CAUGHT(region->lines[0].starts, 1);
    ASSERT_CAUGHT(region->counts[0], 1);
    ASSERT_CAUGHT(region->capacities[0], 1);
    ASSERT_CAUGHT(region->used_lines, 3);
    ASSERT_CAUGHT(region->used_lines, 0);
    ASSERT_CAUGHT(map.count, 2);
    gct_map_clear(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_steps_agree_with_a_list),
        cmocka_unit_test(a_line_takes_an_object_in_every_granule_and_no_more),
        cmocka_unit_test(the_invariant_check_finds_a_broken_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
