/* The object map against a list that is searched from end to end. */
#include "analyze/model/object_map.h"
#include "support/support.h"

enum { STEPS = 20000, MAX_OBJECTS = 1500 };

struct trial {
    GRand *random;
    struct gct_object_map map;
    GArray *list; /* of struct gct_object, by address */
    guint next_visit;
    uint64_t kept_of_three; /* which objects a sweep leaves */
};

static struct gct_object *listed(const struct trial *trial, guint index)
{
    return &g_array_index(trial->list, struct gct_object, index);
}

static bool overlaps(const struct gct_object *object, struct gct_extent range)
{
    return object->extent.start < gct_extent_end(range) &&
           range.start < gct_extent_end(object->extent);
}

static uint64_t below(const struct trial *trial, int32_t limit)
{
    return (uint64_t)g_rand_int_range(trial->random, 0, limit);
}

/* Near both ends of memory, and in places that share the cells of the regions' cache. */
static struct gct_extent random_range(const struct trial *trial)
{
    static const uint64_t bases[] = {0, 1ULL << 32, 1ULL << 47, UINT64_MAX - 40000};
    static const int32_t longest[] = {1, 1, 9, 9, 9, 40, 40, 40, 600, 600, 40000};
    uint64_t start = bases[below(trial, G_N_ELEMENTS(bases))] + below(trial, 40000);
    uint64_t size = GCT_GRANULE_BYTES + below(trial, longest[below(trial, G_N_ELEMENTS(longest))]);
    return gct_extent_of(start, size);
}

static const struct gct_object *highest_in(const struct trial *trial, struct gct_extent range)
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

static void look_up(const struct trial *trial, struct gct_extent range)
{
    const struct gct_object *around = highest_in(trial, (struct gct_extent){range.start, 1});
    assert_same(gct_map_overlapping(&trial->map, range), highest_in(trial, range));
    assert_same(gct_map_around(&trial->map, range.start), around);
    assert_same(gct_map_at(&trial->map, range.start),
                around && around->extent.start == range.start ? around : NULL);
    if (around)
        assert_same(gct_map_at(&trial->map, around->extent.start), around);
}

static void add(struct trial *trial, struct gct_extent extent, uint64_t id)
{
    struct gct_object *object = gct_map_add(&trial->map, extent);
    *object = (struct gct_object){.extent = object->extent, .id = id};
    guint index = 0;
    while (index < trial->list->len && listed(trial, index)->extent.start < extent.start)
        index++;
    g_array_insert_vals(trial->list, index, &(struct gct_object){.extent = extent, .id = id}, 1);
}

static bool visit(void *context, struct gct_object *object)
{
    struct trial *trial = context;
    assert_true(trial->next_visit < trial->list->len);
    assert_same(object, listed(trial, trial->next_visit));
    bool removes = object->id % 3 >= trial->kept_of_three;
    if (removes)
        g_array_remove_index(trial->list, trial->next_visit);
    else
        trial->next_visit++;
    return removes;
}

static void sweep(struct trial *trial, struct gct_extent range)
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
        struct gct_extent range = random_range(&trial);
        look_up(&trial, range);
        if (list->len > MAX_OBJECTS || step % 5000 == 0)
            sweep(&trial, GCT_ALL_ADDRESSES);
        else if (below(&trial, 8) == 0)
            sweep(&trial, range);
        else if (range.size >= GCT_GRANULE_BYTES && !highest_in(&trial, range))
            add(&trial, range, step);
        peak = MAX(peak, list->len);
        assert_int_equal(trial.map.count, list->len);
    }
    assert_int_equal(trial.map.peak_count, peak);
    assert_true(peak > 100 && !trial.map.is_crowded);
    gct_map_clear(&trial.map);
}

static void a_line_takes_an_object_in_every_granule_and_no_more(void **state)
{
    (void)state;
    struct gct_object_map map;
    gct_map_init(&map);
    for (uint64_t i = GCT_LINE_GRANULES; i-- > 0;)
        gct_map_add(&map, (struct gct_extent){i * GCT_GRANULE_BYTES, 4})->id = i;
    for (uint64_t i = 0; i < GCT_LINE_GRANULES; i++)
        assert_int_equal(gct_map_around(&map, i * GCT_GRANULE_BYTES + 3)->id, i);
    assert_false(map.is_crowded);
    gct_map_add(&map, (struct gct_extent){4, 4});
    assert_true(map.is_crowded);
    gct_map_clear(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_steps_agree_with_a_list),
        cmocka_unit_test(a_line_takes_an_object_in_every_granule_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
