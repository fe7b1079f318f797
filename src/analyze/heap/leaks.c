/* Ranks the leaks from both sources of evidence, and gives the verdict. */
#include "analyze/heap/leaks.h"

#include "analyze/lifetimes/timeouts.h"
#include "trace/completeness.h"
#include "trace/sites.h"
#include "trace/times.h"

/* Exact growth is listed from 1 KiB, or a thousandth of what was allocated, but always from
 * GCT_MIN_SAMPLED_GROWTH. */
#define MIN_EXACT_GROWTH 1024
#define ALLOCATED_DIVISOR 1000
/* Unclear growth stands in the way of a clean verdict if it is this large, and this share of the
 * live heap. The first size is for objects of which hardly any have died. */
#define MIN_UNCLEAR_PILE (160 << 10)
#define MIN_UNCLEAR_GROWTH (768 << 10)
#define MIN_UNCLEAR_SHARE 0.005
/* Unclear growth ranks as lasting growth of this share of its size would. */
#define UNCLEAR_DISCOUNT 0.25
/* A full check from this position on has seen nearly all of a leak. */
#define LATE_CHECK_POSITION 0.88
/* With less than this, the samples are too few to show that nothing grows, and what does grow
 * cannot be told from start-up. */
#define MIN_ALLOCATED (2 << 20)

gct_leaks *gct_leaks_collect(gct_driver *driver)
{
    gct_leaks *leaks = g_new0(gct_leaks, 1);
    leaks->suspects = gct_leak_list_new();
    leaks->settled = gct_leak_list_new();
    leaks->lifetimes = gct_lifetimes_collect(driver);
    leaks->progress = gct_progress_collect(driver);
    leaks->process_size = gct_process_size_collect(driver);
    leaks->blocked_finalizer = gct_blocked_finalizer_collect(driver);
    return leaks;
}

void gct_leaks_free(gct_leaks *leaks)
{
    g_array_unref(leaks->suspects);
    g_array_unref(leaks->settled);
    g_array_unref(leaks->live_sites);
    gct_sampled_growth_free(leaks->sampled);
    gct_lifetimes_free(leaks->lifetimes);
    gct_progress_free(leaks->progress);
    g_free(leaks->process_size);
    g_free(leaks->blocked_finalizer);
    g_free(leaks);
}

static double heap_bytes(const gct_leaks *leaks)
{
    size_t count = leaks->snapshot_count;
    return count > 0 ? (double)leaks->snapshots[count - 1]->bytes : leaks->live.bytes;
}

static bool is_large_enough(const gct_leaks *leaks, const struct gct_leak *leak)
{
    double allocated = MAX((double)leaks->progress->allocated, heap_bytes(leaks));
    double least = leak->is_estimated ? GCT_MIN_SAMPLED_GROWTH : allocated / ALLOCATED_DIVISOR;
    return (double)leak->growth >= CLAMP(least, MIN_EXACT_GROWTH, GCT_MIN_SAMPLED_GROWTH);
}

bool gct_is_suspect(const gct_leaks *leaks, const struct gct_leak *leak)
{
    if (leak->trend != GCT_TREND_UNCLEAR)
        return leak->trend == GCT_TREND_GROWING && is_large_enough(leaks, leak);
    /* Two snapshots make everything that grew between them unclear, which singles out nothing. */
    return (leak->is_estimated || leaks->snapshot_count >= GCT_MIN_POINTS) &&
           (double)leak->growth >= MAX(leak->is_pile ? MIN_UNCLEAR_PILE : MIN_UNCLEAR_GROWTH,
                                       MIN_UNCLEAR_SHARE * heap_bytes(leaks));
}

static int compare_growth(const void *left, const void *right)
{
    int64_t a = ((const struct gct_leak *)left)->growth;
    int64_t b = ((const struct gct_leak *)right)->growth;
    return (a < b) - (a > b);
}

static double rank_of(const struct gct_leak *leak)
{
    return (double)leak->growth * (leak->trend == GCT_TREND_GROWING ? 1 : UNCLEAR_DISCOUNT);
}

int gct_compare_leaks(const void *left, const void *right)
{
    return gct_order_doubles(rank_of(right), rank_of(left));
}

static int compare_live_bytes(const void *left, const void *right)
{
    double a = ((const struct gct_live_site *)left)->live.bytes;
    double b = ((const struct gct_live_site *)right)->live.bytes;
    return gct_order_doubles(b, a);
}

const struct gct_sample_check *gct_final_check(const gct_leaks *leaks)
{
    const gct_lifetimes *lifetimes = leaks->lifetimes;
    const struct gct_snapshot *last =
        leaks->snapshot_count > 0 ? leaks->snapshots[leaks->snapshot_count - 1] : NULL;
    const struct gct_sample_check *check =
        last ? gct_check_between(lifetimes, last->first_entry, last->last_entry) : NULL;
    if (check)
        return check;
    check = gct_last_full_check(lifetimes);
    const struct gct_sample_check *after = &lifetimes->after_teardown;
    if (after->index > 0 &&
        (!check || gct_live_bytes_at(lifetimes, after) >= gct_live_bytes_at(lifetimes, check)))
        return after;
    return check ? check : &lifetimes->last_at_work;
}

static void estimate_live_sites(gct_leaks *leaks)
{
    const gct_lifetimes *lifetimes = leaks->lifetimes;
    const struct gct_sample_check *check = gct_final_check(leaks);
    struct gct_numbering texts = gct_numbering_new();
    g_auto(gct_keyed_array) sites = gct_keyed_array_new(sizeof(struct gct_live_site));
    for (guint i = 0; i < lifetimes->samples->len; i++) {
        const struct gct_followed_sample *sample = gct_sample_at(lifetimes, i);
        if (!gct_is_alive_at(sample, check))
            continue;
        const struct gct_sample_origin *origin = gct_origin_at(lifetimes, sample->origin);
        const char *site = gct_site_of(lifetimes->context->names, origin->stack);
        uint32_t type = gct_number(&texts, (uintptr_t)origin->type);
        struct gct_live_site *total =
            gct_keyed_item(&sites, gct_pair_key(type, gct_number(&texts, (uintptr_t)site)));
        total->type = origin->type;
        total->site = site;
        gct_estimate_add(&total->live, sample);
        gct_estimate_add(&leaks->live, sample);
    }
    gct_numbering_clear(&texts);
    g_array_sort(sites.items, compare_live_bytes);
    leaks->live_sites = g_steal_pointer(&sites.items);
    leaks->has_samples = check->index > 0;
    leaks->allocated = lifetimes->end - MIN(lifetimes->start, lifetimes->end);
}

/* Whether a leak in the snapshots hangs from timers, and nothing of the program's own is among its
 * objects or has allocated them; see lifetimes/timeouts.h. */
static bool awaits_timeouts(const struct gct_context *context, const struct gct_leak *leak)
{
    bool has_timers = false;
    for (guint i = 0; i < leak->parts.items->len; i++) {
        const struct gct_leak_part *part = gct_leak_part_at(leak, i);
        bool is_timer = g_str_equal(part->type, context->traits.timer_type);
        bool is_buffer = part->count_growth == 0 && part->growth >= GCT_MIN_SAMPLED_GROWTH;
        if (gct_is_own_type(context, part->type) ||
            (part->site && !gct_is_library_site(context, part->site->name) &&
             (is_timer || is_buffer)))
            return false;
        has_timers |= is_timer;
    }
    return has_timers && gct_is_library_site(context, gct_name_of(gct_leak_part_at(leak, 0)->site));
}

/* `found` holds the leaks in the snapshots. */
static void excuse_timeouts(const gct_leaks *leaks, GArray *found)
{
    const struct gct_context *context = leaks->lifetimes->context;
    if (found->len == 0 ||
        !gct_may_await_timeouts(
            context, gct_time_between(leaks->snapshots[0]->time_ns,
                                      leaks->snapshots[leaks->snapshot_count - 1]->time_ns)))
        return;
    for (guint i = 0; i < found->len; i++) {
        struct gct_leak *leak = gct_leak_at(found, i);
        leak->awaits_timeouts = awaits_timeouts(context, leak);
        leak->trend = leak->awaits_timeouts ? GCT_TREND_SETTLED : leak->trend;
    }
}

static void doubt_start_up(const gct_leaks *leaks, GArray *found)
{
    for (guint i = 0; leaks->allocated < MIN_ALLOCATED && i < found->len; i++)
        if (gct_leak_at(found, i)->is_estimated)
            gct_leak_at(found, i)->trend = MIN(gct_leak_at(found, i)->trend, GCT_TREND_UNCLEAR);
}

/* Snapshots that can be compared say exactly what has grown and settled, so that estimates of it
 * would only be repetitions. */
static bool is_worth_mentioning(const gct_leaks *leaks, const struct gct_leak *leak)
{
    return is_large_enough(leaks, leak) && (leaks->snapshot_count < 2 || gct_has_route(leak));
}

/* Beside leaks, unclear growth is a suspect only if it is larger than one of them. */
static void fill_lists(gct_leaks *leaks, GArray *found)
{
    if (found->len == 0)
        return;
    gsize count = 0;
    g_autofree struct gct_leak *all = g_array_steal(found, &count);
    int64_t smallest_leak = 0;
    for (struct gct_leak *leak = all; leak < all + count; leak++) {
        if (leak->trend == GCT_TREND_GROWING && gct_is_suspect(leaks, leak)) {
            smallest_leak = smallest_leak > 0 ? MIN(smallest_leak, leak->growth) : leak->growth;
            leaks->growing_count++;
        }
    }
    for (struct gct_leak *leak = all; leak < all + count; leak++) {
        if (gct_is_suspect(leaks, leak) &&
            (leak->trend == GCT_TREND_GROWING || leak->growth > smallest_leak))
            g_array_append_val(leaks->suspects, *leak);
        else if (is_worth_mentioning(leaks, leak))
            g_array_append_val(leaks->settled, *leak);
        else
            gct_leak_clear(leak);
    }
    g_array_sort(leaks->suspects, gct_compare_leaks);
    g_array_sort(leaks->settled, compare_growth);
}

/* A sum over many parts has the noise of them all, and so must be larger than one suspect. */
static double least_diffuse_growth(const gct_leaks *leaks)
{
    return MAX(1.5 * MIN_UNCLEAR_GROWTH, 6 * MIN_UNCLEAR_SHARE * heap_bytes(leaks));
}

/* Growth that is spread thinly over many types may be no suspect anywhere, and yet be large. */
static bool has_diffuse_growth(const gct_leaks *leaks)
{
    const gct_sampled_growth *sampled = leaks->sampled;
    g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < sampled->clusters->len; i++) {
        const struct gct_cluster *cluster = gct_cluster_at(sampled->clusters, i);
        for (guint k = 0; cluster->trend >= GCT_TREND_UNCLEAR && k < cluster->parts->len; k++) {
            const GArray *more = ((const struct gct_part *)cluster->parts->pdata[k])->origins;
            g_array_append_vals(origins, more->data, more->len);
        }
    }
    struct gct_survival all =
        gct_survival_of(leaks->lifetimes, (const void *)origins->data, origins->len);
    return all.trend >= GCT_TREND_UNCLEAR && all.growth >= least_diffuse_growth(leaks);
}

/* If the last full check came early, the old members of a large working set may have been a leak
 * that was still too small to stand out. */
static bool may_hide_leak(const gct_leaks *leaks)
{
    const gct_lifetimes *lifetimes = leaks->lifetimes;
    double old_bytes = 0;
    for (guint i = 0; i < leaks->sampled->parts->len; i++) {
        const struct gct_survival *survival = &gct_part_at(leaks->sampled->parts, i)->survival;
        if (survival->has_turnover && !survival->is_buffer && survival->check.proven &&
            gct_position_at_clock(lifetimes, survival->check.proven, lifetimes->end) <
                LATE_CHECK_POSITION)
            old_bytes += survival->growth;
    }
    return old_bytes >= least_diffuse_growth(leaks);
}

static bool lacks_events(const gct_leaks *leaks)
{
    struct gct_completeness completeness = gct_completeness_of(leaks->lifetimes->context);
    return completeness.damage_may_hide_events || completeness.is_cut ||
           (leaks->lifetimes->gap && leaks->snapshot_count < GCT_MIN_POINTS);
}

static enum gct_leak_doubt explain_lack_of_data(const gct_leaks *leaks)
{
    const struct gct_context *context = leaks->lifetimes->context;
    if (leaks->snapshot_count == 2)
        return GCT_DOUBT_TWO_SNAPSHOTS;
    if (leaks->lifetimes->gap)
        return GCT_DOUBT_EVENTS_MISSING;
    /* A recorder that follows samples checks them at each collection. */
    bool may_follow = gct_trace_has(context, GCT_EV_sample_check) ||
                      !gct_trace_has(context, GCT_EV_collection_end);
    return may_follow && leaks->progress->allocated > 0 && leaks->snapshot_count == 0
               ? GCT_DOUBT_UNSEEN
               : GCT_DOUBT_NO_DATA;
}

/* Returns the reason why a trace in which nothing keeps growing cannot be called clean. */
static enum gct_leak_doubt find_doubt(const gct_leaks *leaks)
{
    const gct_lifetimes *lifetimes = leaks->lifetimes;
    bool has_snapshots = leaks->snapshot_count >= GCT_MIN_POINTS;
    const gct_blocked_finalizer *finalizer = leaks->blocked_finalizer;
    if (finalizer->is_found && finalizer->lasts_to_end && !finalizer->follows_teardown)
        return GCT_DOUBT_FINALIZER;
    if (leaks->suspects->len > 0) {
        const struct gct_leak *first = gct_leak_at(leaks->suspects, 0);
        if (first->is_estimated && leaks->allocated < MIN_ALLOCATED)
            return GCT_DOUBT_TOO_SHORT;
        return first->is_unproven ? GCT_DOUBT_UNPROVEN : GCT_DOUBT_UNCLEAR;
    }
    if (leaks->process_size->grows_outside_heap)
        return GCT_DOUBT_PROCESS_GROWS;
    if (!leaks->has_samples && !has_snapshots)
        return explain_lack_of_data(leaks);
    if (lacks_events(leaks))
        return GCT_DOUBT_EVENTS_MISSING;
    if (has_diffuse_growth(leaks))
        return gct_last_full_check(lifetimes) ? GCT_DOUBT_UNCLEAR : GCT_DOUBT_UNPROVEN;
    if (may_hide_leak(leaks))
        return GCT_DOUBT_UNPROVEN;
    uint64_t unseen = leaks->progress->unseen;
    uint64_t seen = MAX(lifetimes->last_at_work.clock, lifetimes->start) - lifetimes->start;
    if (leaks->snapshot_count > 0)
        seen = MAX(seen, leaks->progress->allocated - unseen);
    if (unseen > MAX(seen, MIN_ALLOCATED))
        return GCT_DOUBT_UNSEEN;
    return has_snapshots || seen >= MIN_ALLOCATED ? GCT_DOUBT_NONE : GCT_DOUBT_TOO_SHORT;
}

void gct_leaks_conclude(gct_leaks *leaks, GArray *found, const bool *is_explained)
{
    estimate_live_sites(leaks);
    excuse_timeouts(leaks, found);
    for (guint i = 0; i < leaks->sampled->clusters->len; i++) {
        const struct gct_cluster *cluster = gct_cluster_at(leaks->sampled->clusters, i);
        if (is_explained[i] || cluster->trend == GCT_TREND_STEADY ||
            cluster->growth < GCT_MIN_SAMPLED_GROWTH)
            continue;
        struct gct_leak leak = gct_leak_of_cluster(leaks->sampled, i);
        g_array_append_val(found, leak);
    }
    doubt_start_up(leaks, found);
    fill_lists(leaks, found);
    leaks->doubt = leaks->growing_count > 0 ? GCT_DOUBT_NONE : find_doubt(leaks);
    if (leaks->growing_count > 0)
        leaks->verdict = GCT_VERDICT_LEAKING;
    else
        leaks->verdict = leaks->doubt ? GCT_VERDICT_UNKNOWN : GCT_VERDICT_CLEAN;
}
