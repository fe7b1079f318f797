/* Tries the explanations of a class of pauses in turn, and takes the first that holds. */
#include "analyze/culprits/workloads.h"

#include "analyze/culprits/blame.h"
#include "analyze/culprits/outliers.h"
#include "analyze/pauses/phases.h"
#include "base/numbering.h"
#include "base/units.h"

/* A class is worth explaining if it has this share of all pause time, or a long pause. */
#define NOTABLE_SHARE 0.2
#define LONG_PAUSE_NS (50.0 * GCT_NS_PER_MS)
/* The share of a class's time that an explanation must cover. */
#define LEAST_SURVIVOR_SHARE 0.4
#define LEAST_PHASE_SHARE 0.5
#define LEAST_WEAK_TABLE_SHARE 0.3
/* On a busy machine a few pauses take many times as long as the rest. So survivors also count if
 * they explain most of the median pause, and at least this share of the time. */
#define LEAST_DILUTED_SHARE 0.1
/* A busy machine can stretch several pauses by a few time slices each. So a finding without a long
 * pause needs this many pauses, or this much time. */
#define LEAST_REPEATS 8U
#define LEAST_REPEATED_NS (100.0 * GCT_NS_PER_MS)
/* Survivors may be behind a pause that takes this many times their usual cost, on a slow machine.
 */
#define SUSPECT_FACTOR 30.0
/* Any collection takes some time. Up to these lengths, only their number needs explaining. */
#define CHEAP_MINOR_NS (0.5 * GCT_NS_PER_MS)
#define CHEAP_FULL_NS (2.0 * GCT_NS_PER_MS)
/* A single pause still counts as short at this many times that length. */
#define SHORT_FACTOR 4
#define LEAST_UNEXPLAINED_NS (20.0 * GCT_NS_PER_MS)
#define MANY_PAUSES 20U
#define MIN_SPACE_BYTES 16384.0
#define MAX_NS_PER_WEAK_SLOT 200.0
/* A full collection goes through a weak table until no more keys turn out to be live. */
#define FULL_WEAK_PASSES 3.0

struct class_figures {
    struct gct_culprit all;       /* with the whole of each pause */
    struct gct_culprit work;      /* without the waits for slow threads */
    struct gct_culprit explained; /* with what the survivors explain */
    double tracing_ns;
    double threads_ns;
    bool is_cheap;
};

static double cheap_ns_of(enum gct_pause_class pause_class)
{
    return pause_class == GCT_MINOR_PAUSES ? CHEAP_MINOR_NS : CHEAP_FULL_NS;
}

static struct class_figures figures_of(const gct_pause_costs *costs,
                                       enum gct_pause_class pause_class)
{
    struct class_figures figures = {0};
    g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(double));
    double known_ns = 0;
    uint64_t known_count = 0;
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        const struct gct_pause *pause = cost->pause;
        if (cost->pause_class != pause_class)
            continue;
        double duration_ns = (double)pause->duration_ns;
        uint64_t stop_ns = pause->stop_ns == GCT_UNKNOWN_DURATION ? 0 : pause->stop_ns;
        double work_ns =
            duration_ns -
            (stop_ns >= GCT_SLOW_THREAD_NS ? (double)MIN(stop_ns, pause->duration_ns) : 0);
        gct_charge_culprit(&figures.all, pause, duration_ns);
        gct_charge_culprit(&figures.work, pause, work_ns);
        gct_charge_culprit(&figures.explained, pause, cost->explained_ns);
        g_array_append_val(durations, duration_ns);
        figures.threads_ns += cost->threads_ns;
        known_ns += cost->knows_survivors ? duration_ns : 0;
        known_count += cost->knows_survivors;
        figures.tracing_ns += cost->tracing_ns;
        figures.all.bytes += cost->survived.bytes;
    }
    figures.all.pause_class = pause_class;
    figures.all.bytes /= (double)MAX(known_count, 1);
    figures.all.knows_survivors = known_ns > 0.9 * figures.all.time_ns;
    figures.all.median_ns = gct_quantile_of(durations, 0.5);
    figures.is_cheap = figures.all.median_ns <= cheap_ns_of(pause_class);
    return figures;
}

/* Returns a culprit for a part of the class's time. */
static struct gct_culprit part_of(const struct class_figures *figures, enum gct_culprit_kind kind,
                                  const struct gct_culprit *part)
{
    struct gct_culprit culprit = figures->all;
    culprit.kind = kind;
    culprit.time_ns = part->time_ns;
    culprit.longest = part->longest;
    culprit.longest_ns = part->longest_ns;
    culprit.share = MIN(part->time_ns / MAX(figures->all.time_ns, 1), 1);
    return culprit;
}

static bool find_survivors(const struct gct_pause_evidence *evidence, const gct_pause_costs *costs,
                           const struct class_figures *figures, bool omits_threads,
                           struct gct_culprit *culprit)
{
    *culprit = part_of(figures, GCT_CULPRIT_SURVIVORS, &figures->explained);
    culprit->omits_threads = omits_threads;
    double counted_ns = figures->all.time_ns - (omits_threads ? figures->threads_ns : 0);
    double share = culprit->share = MIN(culprit->time_ns / MAX(counted_ns, 1), 1);
    bool is_typical = gct_set_outliers_aside(costs, culprit);
    if (share < (is_typical ? LEAST_DILUTED_SHARE : LEAST_SURVIVOR_SHARE))
        return false;
    /* Marking is all that a full collection does, so it is no news unless it takes long. */
    if (culprit->pause_class == GCT_FULL_PAUSES && culprit->longest_ns <= CHEAP_FULL_NS)
        return false;
    for (guint i = 0; culprit->pause_class == GCT_FULL_PAUSES && i < costs->list->len; i++)
        if (gct_cost_at(costs, i)->pause == culprit->longest)
            culprit->bytes = gct_cost_at(costs, i)->survived.bytes;
    gct_blame_survivors(evidence->survivors, costs, culprit);
    return true;
}

static bool is_beyond_chance(uint64_t pause_count, double time_ns)
{
    return pause_count >= LEAST_REPEATS || time_ns >= LEAST_REPEATED_NS;
}

struct phase_sum {
    struct gct_culprit time;
    uint64_t dominated; /* the pauses of whose work it took most */
    /* A streak is a run of such pauses that are neither short nor explained by their survivors. */
    guint streak_end; /* the number, in its class, of the pause after the latest streak */
    guint streak;
    guint longest_streak;
};

/* Names are interned, and no name lies at an address as low as a kind. */
static struct phase_sum *sum_for(gct_keyed_array *sums, const struct gct_phase *phase)
{
    struct phase_sum *sum =
        gct_keyed_item(sums, phase->name ? (uintptr_t)phase->name : (uintptr_t)phase->kind);
    sum->time.phase = *phase;
    return sum;
}

static void add_phases(gct_keyed_array *sums, const struct gct_pause_cost *cost, guint number)
{
    double duration_ns = (double)cost->pause->duration_ns;
    bool is_unexplained = duration_ns > SHORT_FACTOR * cheap_ns_of(cost->pause_class) &&
                          cost->explained_ns < duration_ns / 2;
    g_autoptr(GArray) phases = gct_phases_of(cost->pause);
    for (guint i = 0; i < phases->len; i++) {
        const struct gct_phase *phase = &g_array_index(phases, struct gct_phase, i);
        enum gct_phase_work work = gct_work_of_phase(phase);
        /* Tracing is what a collector is expected to do, unless too little survived for it. */
        if (work == GCT_HANDLING_THREADS || work == GCT_RECORDING ||
            phase->kind == GCT_PHASE_REMAINDER || (work == GCT_TRACING && !cost->knows_survivors))
            continue;
        struct phase_sum *sum = sum_for(sums, phase);
        gct_charge_culprit(&sum->time, cost->pause, (double)phase->duration_ns);
        bool dominates = phase->duration_ns > cost->pause->duration_ns / 2;
        sum->dominated += dominates;
        if (dominates && is_unexplained) {
            sum->streak = sum->streak_end == number ? sum->streak + 1 : 1;
            sum->streak_end = number + 1;
            sum->longest_streak = MAX(sum->longest_streak, sum->streak);
        }
    }
}

/* A phase must dominate many pauses or a long one, because a busy machine can stretch any phase of
 * a few. Where survivors explain the usual pause, only a streak shows a second culprit. */
static bool find_phase(const gct_pause_costs *costs, const struct class_figures *figures,
                       bool needs_streak, struct gct_culprit *culprit)
{
    g_auto(gct_keyed_array) sums = gct_keyed_array_new(sizeof(struct phase_sum));
    for (guint i = 0, number = 0; i < costs->list->len; i++)
        if (gct_cost_at(costs, i)->pause_class == figures->all.pause_class)
            add_phases(&sums, gct_cost_at(costs, i), number++);
    for (guint i = 0; i < sums.items->len; i++) {
        const struct phase_sum *sum = &g_array_index(sums.items, struct phase_sum, i);
        *culprit = part_of(figures, GCT_CULPRIT_PHASE, &sum->time);
        culprit->phase = sum->time.phase;
        bool is_common = !figures->is_cheap &&
                         is_beyond_chance(sum->dominated, sum->time.time_ns) &&
                         2 * sum->dominated >= figures->all.pause_count;
        if (culprit->share >= LEAST_PHASE_SHARE &&
            (sum->longest_streak >= LEAST_REPEATS ||
             (!needs_streak && (is_common || culprit->longest_ns >= LONG_PAUSE_NS))))
            return true;
    }
    return false;
}

/* The scan of the remembered set also copies survivors, and the trace does not time that apart. So
 * they are named beside the phase if most pauses have enough of them. */
static void suspect_survivors(const gct_survivors *survivors, const gct_pause_costs *costs,
                              struct gct_culprit *culprit)
{
    if (culprit->kind != GCT_CULPRIT_PHASE || culprit->pause_class != GCT_MINOR_PAUSES ||
        gct_work_of_phase(&culprit->phase) != GCT_SCANNING_REMEMBERED_SET)
        return;
    uint64_t suspect_count = 0;
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        suspect_count += cost->pause_class == GCT_MINOR_PAUSES &&
                         SUSPECT_FACTOR * cost->usual_ns >= cost->tracing_ns;
    }
    if (2 * suspect_count > culprit->pause_count)
        gct_blame_survivors(survivors, costs, culprit);
}

static bool find_threads(const gct_pause_costs *costs, const struct class_figures *figures,
                         struct gct_culprit *culprit)
{
    struct gct_culprit handling = {0};
    uint64_t dominated = 0;
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        if (cost->pause_class != figures->all.pause_class)
            continue;
        gct_charge_culprit(&handling, cost->pause, cost->threads_ns);
        dominated += cost->threads_ns > (double)cost->pause->duration_ns / 2;
    }
    *culprit = part_of(figures, GCT_CULPRIT_THREADS, &handling);
    return !figures->is_cheap && dominated >= MANY_PAUSES &&
           2 * dominated >= handling.pause_count && culprit->share >= LEAST_PHASE_SHARE;
}

static bool find_allocation(const struct gct_pause_evidence *evidence, const gct_pause_costs *costs,
                            const struct class_figures *figures, double total_ns,
                            struct gct_culprit *culprit)
{
    struct gct_culprit caused = {0};
    double short_ns = SHORT_FACTOR * cheap_ns_of(figures->all.pause_class);
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause *pause = gct_cost_at(costs, i)->pause;
        if (gct_cost_at(costs, i)->pause_class == figures->all.pause_class &&
            (double)pause->duration_ns <= short_ns &&
            (pause->cause == GCT_PAUSE_FOR_ALLOCATION || pause->cause == GCT_PAUSE_FOR_UNKNOWN))
            gct_charge_culprit(&caused, pause, (double)pause->duration_ns);
    }
    *culprit = part_of(figures, GCT_CULPRIT_ALLOCATION, &caused);
    culprit->pause_count = caused.pause_count;
    culprit->bytes = (double)evidence->allocations->bytes;
    /* Without a recorded cause, the allocations must be enough to have filled some space. */
    bool fills_a_space = culprit->bytes >= (double)caused.pause_count * MIN_SPACE_BYTES;
    if (!figures->is_cheap || caused.pause_count < MANY_PAUSES || !fills_a_space ||
        2 * caused.pause_count < figures->all.pause_count ||
        caused.time_ns < LEAST_DILUTED_SHARE * total_ns ||
        culprit->pause_class == GCT_PARTIAL_PAUSES)
        return false;
    gct_blame_allocators(evidence->sites, costs, culprit);
    return true;
}

/* Says what the trace rules out or cannot show, where it supports no explanation. */
static bool find_gap(const struct class_figures *figures, struct gct_culprit *culprit)
{
    bool knows = figures->all.knows_survivors;
    *culprit = part_of(figures, knows ? GCT_CULPRIT_NOT_SURVIVORS : GCT_CULPRIT_UNKNOWN_SURVIVORS,
                       &figures->work);
    bool is_long =
        figures->work.longest_ns >= LONG_PAUSE_NS ||
        (!figures->is_cheap && is_beyond_chance(figures->all.pause_count, figures->work.time_ns) &&
         figures->work.time_ns >= LEAST_UNEXPLAINED_NS);
    return is_long && figures->tracing_ns >= 0.5 * figures->all.time_ns &&
           culprit->pause_class != GCT_PARTIAL_PAUSES &&
           figures->explained.time_ns < LEAST_DILUTED_SHARE * figures->work.time_ns;
}

static bool find_weak_table(const gct_weak_tables *tables, const gct_pause_costs *costs,
                            double total_ns, struct gct_culprit *culprit)
{
    *culprit = (struct gct_culprit){.kind = GCT_CULPRIT_WEAK_TABLE};
    uint64_t last_entry = 0;
    for (guint i = 0; i < costs->list->len; i++) {
        const struct gct_pause_cost *cost = gct_cost_at(costs, i);
        double most_ns = (double)cost->weak_slots * MAX_NS_PER_WEAK_SLOT *
                         (cost->pause_class == GCT_FULL_PAUSES ? FULL_WEAK_PASSES : 1);
        if (cost->knows_survivors && cost->weak_slots > 0) {
            gct_charge_culprit(culprit, cost->pause,
                               MIN(cost->tracing_ns - cost->explained_ns, most_ns));
            last_entry = cost->pause->entry;
        }
    }
    const struct gct_weak_array *array = gct_weak_array_before(tables, last_entry);
    culprit->weak_slots = array ? array->slots : 0;
    culprit->site = array ? array->site : NULL;
    culprit->weak_entries = tables->entries;
    culprit->share = culprit->time_ns / MAX(total_ns, 1);
    return culprit->share >= LEAST_WEAK_TABLE_SHARE;
}

void gct_find_workloads(const struct gct_pause_evidence *evidence, const gct_pause_costs *costs,
                        double total_ns, GArray *culprits)
{
    struct gct_culprit culprit;
    bool has_weak_table = find_weak_table(evidence->weak_tables, costs, total_ns, &culprit);
    double weak_table_ns = has_weak_table ? culprit.time_ns : 0;
    if (has_weak_table)
        g_array_append_val(culprits, culprit);
    for (enum gct_pause_class pause_class = 0; pause_class < GCT_PAUSE_CLASSES; pause_class++) {
        const struct class_figures figures = figures_of(costs, pause_class);
        if (figures.work.time_ns < NOTABLE_SHARE * total_ns &&
            figures.work.longest_ns < LONG_PAUSE_NS)
            continue;
        /* A weak table's keys and arrays survive too, and are no culprit of their own. */
        if (find_survivors(evidence, costs, &figures, false, &culprit) &&
            culprit.time_ns >= weak_table_ns) {
            g_array_append_val(culprits, culprit);
            if (!has_weak_table && culprit.share < LEAST_PHASE_SHARE &&
                find_phase(costs, &figures, true, &culprit))
                g_array_append_val(culprits, culprit);
            continue;
        }
        if (has_weak_table)
            continue;
        guint count_before = culprits->len;
        if (find_phase(costs, &figures, false, &culprit) ||
            find_threads(costs, &figures, &culprit)) {
            suspect_survivors(evidence->survivors, costs, &culprit);
            g_array_append_val(culprits, culprit);
        }
        /* With enough processors, the threads would take next to no time, and this would remain. */
        if (figures.threads_ns >= NOTABLE_SHARE * figures.all.time_ns &&
            find_survivors(evidence, costs, &figures, true, &culprit))
            g_array_append_val(culprits, culprit);
        if (culprits->len == count_before &&
            (find_allocation(evidence, costs, &figures, total_ns, &culprit) ||
             find_gap(&figures, &culprit)))
            g_array_append_val(culprits, culprit);
    }
}
