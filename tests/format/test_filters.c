/* Checks that random filters pass the same events as a simple model picks from the whole trace. */
#include "random_trace.h"

#include <stdio.h>
#include <string.h>

#define MOST 3

struct set {
    size_t count;
    uint64_t values[MOST];
};

struct model {
    struct set kinds, threads, addresses, vtables;
    uint64_t first_entry, last_entry, first_ns, last_ns;
};

static bool contains(const struct set *set, uint64_t value)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->values[i] == value)
            return true;
    return false;
}

static bool find_field(const struct gct_event_type *type, const struct kept *event,
                       const char *name, uint64_t *value)
{
    for (unsigned i = 0; i < type->field_count; i++) {
        *value = event->values[i];
        if (strcmp(type->fields[i].name, name) == 0)
            return event->present >> i & 1;
    }
    return false;
}

/* Returns whether the event matches the address. It interprets the text of the match rules, as
 * docs/events.md defines them. */
static bool hits(const struct gct_event_type *type, const struct kept *event, uint64_t address)
{
    char test[8], first[GCT_NAME_SIZE];
    int length = 0;
    for (const char *at = random_trace_rules(event->kind);
         sscanf(at, " %7[a-z](%31[a-z_]%n", test, first, &length) == 2; at = strchr(at, ')') + 1) {
        char second[GCT_NAME_SIZE] = "";
        (void)sscanf(at + length, ",%31[a-z_]", second);
        uint64_t f = 0;
        uint64_t g = 0;
        if (!find_field(type, event, first, &f))
            continue;
        bool has_g = find_field(type, event, second, &g);
        bool hit = address == f;
        if (strcmp(test, "at") == 0)
            hit = has_g && address == f + g;
        if (strcmp(test, "in") == 0 && has_g)
            hit |= address > f && address - f < g && g <= INT64_MAX;
        if (strcmp(test, "span") == 0 && has_g)
            hit = f <= address && address < g;
        if (hit)
            return true;
    }
    return false;
}

static bool passes(const struct model *model, const struct gct_event_type *type,
                   const struct kept *event)
{
    if ((model->kinds.count && !contains(&model->kinds, event->kind)) ||
        (model->threads.count && !contains(&model->threads, event->thread)) ||
        event->entry < model->first_entry || event->entry > model->last_entry ||
        event->time_ns < model->first_ns || event->time_ns > model->last_ns)
        return false;
    bool hit = model->addresses.count + model->vtables.count == 0;
    for (size_t i = 0; i < model->addresses.count; i++)
        hit |= hits(type, event, model->addresses.values[i]);
    for (unsigned i = 0; i < type->field_count; i++)
        hit |= type->fields[i].type == GCT_FIELD_VTABLE && (event->present >> i & 1) &&
               contains(&model->vtables, event->values[i]);
    return hit;
}

static bool sometimes(GRand *random)
{
    return random_below(random, 3) == 0;
}

static const struct kept *any_event(GRand *random, const struct outcome *all)
{
    return EVENT_AT(all, random_below(random, all->events->len));
}

/* Returns a value from the trace, or one that is off by one, since filters tend to go wrong at the
 * edges. */
static uint64_t near(GRand *random, uint64_t value)
{
    return value + random_below(random, 3) - 1;
}

static struct model random_model(GRand *random, const struct outcome *all)
{
    struct model model = {.last_entry = UINT64_MAX, .last_ns = UINT64_MAX};
    struct set *sets[] = {&model.kinds, &model.threads, &model.addresses, &model.vtables};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        sets[i]->count = sometimes(random) ? 1 + random_below(random, MOST) : 0;
    for (size_t i = 0; i < MOST; i++) {
        const struct kept *event = any_event(random, all);
        model.kinds.values[i] = event->kind;
        model.threads.values[i] = event->thread;
        model.vtables.values[i] = event->values[1];
        model.addresses.values[i] =
            near(random, event->values[0] + (sometimes(random) ? 0 : event->values[1 + i]));
    }
    if (sometimes(random))
        model.first_entry = near(random, any_event(random, all)->entry);
    if (sometimes(random))
        model.last_entry = near(random, any_event(random, all)->entry);
    if (sometimes(random))
        model.first_ns = near(random, any_event(random, all)->time_ns);
    if (sometimes(random))
        model.last_ns = near(random, any_event(random, all)->time_ns);
    return model;
}

static gct_filter *filter_of(const struct model *model)
{
    gct_filter *filter = gct_filter_new();
    for (size_t i = 0; i < model->kinds.count; i++)
        gct_filter_add_kind(filter, (unsigned)model->kinds.values[i]);
    for (size_t i = 0; i < model->threads.count; i++)
        gct_filter_add_thread(filter, model->threads.values[i]);
    for (size_t i = 0; i < model->addresses.count; i++)
        gct_filter_add_address(filter, model->addresses.values[i]);
    for (size_t i = 0; i < model->vtables.count; i++)
        gct_filter_add_vtable(filter, model->vtables.values[i]);
    gct_filter_set_entries(filter, model->first_entry, model->last_entry);
    gct_filter_set_times(filter, model->first_ns, model->last_ns);
    return filter;
}

/* Returns how many events passed. */
static size_t check_model(gct_reader *reader, const struct outcome *all, const struct model *model)
{
    gct_filter *filter = filter_of(model);
    gct_reader_rewind(reader, filter);
    g_autoptr(outcome_t) got = read_rest(reader);
    assert_undamaged(got);

    gct_reader_rewind(reader, NULL);
    struct events events = {.reader = reader};
    guint next = 0;
    for (guint i = 0; i < all->events->len; i++) {
        const struct kept *event = EVENT_AT(all, i);
        bool wanted = passes(model, gct_reader_event_type(reader, event->kind), event);
        assert_int_equal(gct_filter_passes(filter, reader, next_event(&events)), wanted);
        if (!wanted)
            continue;
        assert_true(next < got->events->len);
        assert_memory_equal(EVENT_AT(got, next++), event, sizeof *event);
    }
    assert_int_equal(got->events->len, next);

    /* Read one batch, so that the next rewind happens in the middle of a block. */
    gct_reader_rewind(reader, NULL);
    gct_reader_next(reader, &events.next);
    gct_filter_free(filter);
    return next;
}

static void check_filters(size_t longest_run)
{
    g_autoptr(GRand) random = seeded_random();
    g_array_unref(record_random_trace("trace.gct", random, 2000, longest_run));
    gct_reader *reader = open_trace("trace.gct");
    g_autoptr(outcome_t) all = read_rest(reader);
    size_t selective = 0;
    for (int i = 0; i < 120; i++) {
        struct model model = random_model(random, all);
        size_t passed = check_model(reader, all, &model);
        selective += passed > 0 && passed < all->events->len;
    }
    assert_true(selective > 30);
    gct_reader_close(reader);
}

static void mixed_kinds(void **state)
{
    (void)state;
    check_filters(2);
}

static void long_runs(void **state)
{
    (void)state;
    check_filters(700);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(mixed_kinds), SCRATCH_TEST(long_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
