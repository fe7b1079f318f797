/* Builds a leak from its parts and its samples; see leak.h. */
#include "analyze/heap/leak.h"

#include "base/units.h"
#include "trace/sites.h"

static void clear_part(void *part)
{
    gct_keyed_array_clear(&((struct gct_leak_part *)part)->stacks.list);
}

struct gct_leak gct_leak_new(enum gct_trend trend)
{
    struct gct_leak leak = {.trend = trend,
                            .parts = gct_keyed_array_new(sizeof(struct gct_leak_part)),
                            .stacks = gct_leak_stacks_new()};
    g_array_set_clear_func(leak.parts.items, clear_part);
    return leak;
}

void gct_leak_clear(struct gct_leak *leak)
{
    gct_route_clear(&leak->route);
    gct_keyed_array_clear(&leak->parts);
    gct_keyed_array_clear(&leak->stacks.list);
    g_clear_pointer(&leak->holders, gct_holders_free);
}

static void clear_item(void *leak)
{
    gct_leak_clear(leak);
}

GArray *gct_leak_list_new(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct gct_leak));
    g_array_set_clear_func(list, clear_item);
    return list;
}

struct gct_leak_part *gct_leak_part_of(struct gct_leak *leak, const char *type)
{
    struct gct_leak_part *part = gct_keyed_item(&leak->parts, (uintptr_t)type);
    if (!part->type)
        *part = (struct gct_leak_part){.type = type, .stacks = gct_leak_stacks_new()};
    return part;
}

void gct_leak_add_stack(struct gct_leak *leak, const char *type, uint64_t stack, uint64_t size,
                        uint64_t weight)
{
    gct_leak_stacks_add(&leak->stacks, stack, size, weight);
    gct_leak_stacks_add(&gct_leak_part_of(leak, type)->stacks, stack, size, weight);
}

static int compare_births(const void *left, const void *right, void *lifetimes)
{
    return gct_order(gct_sample_at(lifetimes, *(const uint32_t *)left)->born,
                     gct_sample_at(lifetimes, *(const uint32_t *)right)->born);
}

void gct_leak_set_ages(struct gct_leak *leak, const gct_lifetimes *lifetimes, GArray *samples,
                       uint64_t now)
{
    g_array_sort_with_data(samples, compare_births, (void *)lifetimes);
    double older = 0;
    for (guint i = 0; i < samples->len; i++) {
        const struct gct_followed_sample *sample =
            gct_sample_at(lifetimes, g_array_index(samples, uint32_t, i));
        double period = gct_position_at_clock(lifetimes, sample->born, now) * GCT_AGE_PERIODS;
        if (period >= 0)
            leak->ages[(size_t)MIN(period, GCT_AGE_PERIODS - 1)] += sample->weight;
        older += (double)sample->weight / 2;
    }
    uint64_t now_ns = gct_time_at_clock(lifetimes, now);
    for (guint i = 0; i < samples->len && older > 0; i++) {
        const struct gct_followed_sample *sample =
            gct_sample_at(lifetimes, g_array_index(samples, uint32_t, i));
        older -= (double)sample->weight;
        leak->median_age_ns = now_ns - MIN(gct_time_at_clock(lifetimes, sample->born), now_ns);
    }
    for (unsigned i = 0; i <= GCT_AGE_PERIODS; i++)
        leak->periods_ns[i] = gct_time_at_clock(
            lifetimes, gct_clock_at_position(lifetimes, (double)i / GCT_AGE_PERIODS, now));
    leak->has_ages = samples->len > 0;
    leak->curve = gct_curve_from_births(lifetimes, samples, now);
}

void gct_leak_set_rate(struct gct_leak *leak, const gct_lifetimes *lifetimes, uint64_t from,
                       uint64_t until)
{
    double duration_ns =
        (double)gct_time_at_clock(lifetimes, until) - (double)gct_time_at_clock(lifetimes, from);
    leak->bytes_per_second =
        duration_ns > 0 ? (double)leak->growth * GCT_NS_PER_S / duration_ns : 0;
}

static int compare_growth(const void *left, const void *right)
{
    int64_t a = ((const struct gct_leak_part *)left)->growth;
    int64_t b = ((const struct gct_leak_part *)right)->growth;
    return (a < b) - (a > b);
}

const struct gct_leak_part *gct_named_part(const struct gct_leak *leak)
{
    guint index = 0;
    while (gct_leak_part_at(leak, index)->type != leak->type)
        index++;
    return gct_leak_part_at(leak, index);
}

static const struct gct_leak_stacks *telling_stacks(const struct gct_leak *leak)
{
    return gct_named_part(leak)->stacks.site ? &gct_named_part(leak)->stacks : &leak->stacks;
}

const struct gct_leak_stack *gct_stack_of_leak(const struct gct_leak *leak)
{
    const struct gct_leak_stacks *stacks = telling_stacks(leak);
    for (guint i = 0; stacks->site && i < stacks->list.items->len; i++)
        if (gct_is_same_line(gct_leak_stack_at(stacks, i)->site, stacks->site))
            return gct_leak_stack_at(stacks, i);
    return NULL;
}

/* If the named type has no sample, the stack is that of one of its parts. A constructor may have
 * made that part, and its caller the object itself. */
static const struct gct_location *find_site(const struct gct_leak *leak, const gct_names *names)
{
    const struct gct_leak_part *named = gct_named_part(leak);
    const struct gct_leak_stack *stack = gct_stack_of_leak(leak);
    return stack && !named->stacks.site ? gct_site_beyond_constructors(names, stack->stack)
                                        : named->site;
}

void gct_leak_finish(struct gct_leak *leak, const gct_names *names)
{
    gct_leak_stacks_finish(&leak->stacks, names);
    for (guint i = 0; i < leak->parts.items->len; i++) {
        struct gct_leak_part *part = gct_leak_part_at(leak, i);
        gct_leak_stacks_finish(&part->stacks, names);
        /* Where allocation sites stand in for types, the type gives the site without any sample. */
        part->site =
            part->stacks.site ? part->stacks.site : gct_site_of_type(names, part->type).location;
    }
    g_array_sort(leak->parts.items, compare_growth);
    leak->site = find_site(leak, names);
}

/* Adds the part's samples to the leak, and the indexes of the live ones to `live`. Returns the
 * birth of the first that has piled up. */
static uint64_t add_samples(struct gct_leak *leak, const gct_sampled_growth *sampled,
                            const struct gct_part *part, GArray *live)
{
    const gct_lifetimes *lifetimes = sampled->lifetimes;
    uint64_t first_birth = UINT64_MAX;
    g_autoptr(GArray) samples = gct_samples_of(lifetimes, part);
    for (guint i = 0; i < samples->len; i++) {
        uint32_t index = g_array_index(samples, uint32_t, i);
        const struct gct_followed_sample *sample = gct_sample_at(lifetimes, index);
        if (!gct_is_alive_at(sample, &part->survival.check))
            continue;
        g_array_append_val(live, index);
        if (sampled->roles[index].growth == 0)
            continue;
        gct_leak_add_stack(leak, part->type, gct_origin_at(lifetimes, sample->origin)->stack,
                           sample->size, sample->weight);
        if (!part->survival.is_buffer)
            gct_leak_part_of(leak, part->type)->count_growth +=
                sampled->roles[index].growth / (double)MAX(sample->size, 1);
        first_birth = MIN(first_birth, sample->born);
    }
    return first_birth;
}

/* Sizes at the checks also count the members that have died since, so they are preferred to the
 * births if there are enough of them. */
static void prefer_curve_from_checks(struct gct_leak *leak, const gct_lifetimes *lifetimes,
                                     const struct gct_cluster *cluster, uint64_t now)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < cluster->parts->len; i++) {
        const struct gct_part *part = cluster->parts->pdata[i];
        if (!part->survival.check.proven)
            return;
        g_autoptr(GArray) samples = gct_samples_of(lifetimes, part);
        g_array_append_vals(all, samples->data, samples->len);
    }
    struct gct_leak_curve curve =
        gct_curve_from_checks(lifetimes, all, now, (uint64_t)gct_whole_bytes(leak->bytes));
    if (curve.count >= GCT_MIN_POINTS)
        leak->curve = curve;
}

struct gct_leak gct_leak_of_cluster(const gct_sampled_growth *sampled, uint32_t cluster)
{
    const gct_lifetimes *lifetimes = sampled->lifetimes;
    const struct gct_cluster *from = gct_cluster_at(sampled->clusters, cluster);
    struct gct_leak leak = gct_leak_new(from->trend);
    leak.growth = gct_whole_bytes(from->growth);
    leak.is_unproven = from->is_unproven;
    leak.is_estimated = true;
    leak.awaits_timeouts = from->named->awaits_timeouts;
    const struct gct_survival *lead = &from->named->survival;
    leak.is_pile =
        !lead->has_turnover && !lead->is_unproven && lead->recent_samples >= GCT_MIN_POINTS &&
        lead->latest_bytes < lead->recent_bytes && lead->recent_bytes >= lead->live.bytes / 3;
    leak.type = from->owner ? from->owner : from->named->type;
    g_autoptr(GArray) live = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint64_t onset = UINT64_MAX;
    uint64_t now = 0;
    for (guint i = 0; i < from->parts->len; i++) {
        const struct gct_part *part = from->parts->pdata[i];
        struct gct_leak_part *total = gct_leak_part_of(&leak, part->type);
        total->growth = gct_whole_bytes((double)total->growth + part->survival.growth);
        total->count += part->survival.live.count;
        leak.bytes += part->survival.live.bytes;
        uint64_t first_birth = add_samples(&leak, sampled, part, live);
        onset = MIN(onset, part->survival.rests_on_ages ? first_birth : lifetimes->start);
        now = MAX(now, gct_horizon_of(&part->survival.check));
    }
    /* An owner without samples of its own is taken to be as numerous as what it owns. */
    struct gct_leak_part owned = *gct_leak_part_of(&leak, from->named->type);
    struct gct_leak_part *named = gct_leak_part_of(&leak, leak.type);
    if (named->count == 0) {
        named->count = owned.count;
        named->count_growth = owned.count_growth;
    }
    gct_leak_set_ages(&leak, lifetimes, live, now);
    prefer_curve_from_checks(&leak, lifetimes, from, now);
    gct_leak_set_rate(&leak, lifetimes, MAX(onset, lifetimes->start), now);
    gct_leak_finish(&leak, lifetimes->context->names);
    return leak;
}
