/* Divides the figures of a trace's rows among their parts, and adds those of several traces. The
 * parts are needed because the common names may group them in another way than the trace did. */
#include "analyze/merged/survivors.h"

#include "base/sorted.h"

#include <math.h>

static void add_sum(void *data, const void *added_data)
{
    struct gct_survived_sum *sum = data;
    const struct gct_survived_sum *added = added_data;
    gct_add_figures(&sum->figures, &added->figures);
    gct_add_figure(&sum->earlier_live, added->earlier_live);
    gct_age_scales_merge(&sum->ages, &added->ages);
    sum->has_sampled_ages |= added->has_sampled_ages;
    sum->lacks_clock |= added->lacks_clock;
}

static void free_sum(void *sum)
{
    gct_age_scales_clear(&((struct gct_survived_sum *)sum)->ages);
    g_free(sum);
}

gct_merged_survivors *gct_merged_survivors_new(enum gct_allocs_by by, bool by_process)
{
    static const struct gct_sum_type type = {sizeof(struct gct_survived_sum), add_sum, free_sum};
    gct_merged_survivors merged = {.by = by,
                                   .without_data = g_ptr_array_new(),
                                   .by_process = by_process,
                                   .pool = gct_name_pool_new(),
                                   .parts = gct_named_sums_new(&type)};
    return g_memdup2(&merged, sizeof merged);
}

void gct_merged_survivors_free(gct_merged_survivors *merged)
{
    gct_object_rows_clear(&merged->rows);
    gct_named_sums_clear(&merged->parts);
    gct_name_pool_free(merged->pool);
    g_ptr_array_unref(merged->without_data);
    g_free(merged);
}

/* One trace. */

/* Moves a part's share out of what is left of its row. `bytes_left` is what this part and the later
 * ones have, which is more than the row has if that was capped. The last part takes the rest. */
static struct gct_figure take(struct gct_figure *left, double bytes, double bytes_left,
                              bool is_last)
{
    double share = bytes_left > 0 ? bytes / bytes_left : is_last;
    struct gct_figure taken = *left;
    taken.bytes = round(left->bytes * share);
    taken.squared_error *= share;
    taken.error_bound = round(left->error_bound * share);
    left->bytes -= taken.bytes;
    left->squared_error -= taken.squared_error;
    left->error_bound -= taken.error_bound;
    return taken;
}

static struct gct_figures take_figures(struct gct_figures *left, const struct gct_fates *part,
                                       const struct gct_fates *rest, bool is_last)
{
#define TAKE(member) take(&left->member, part->member.bytes, rest->member.bytes, is_last)
    return (struct gct_figures){TAKE(allocated), TAKE(survived),  TAKE(promoted),
                                TAKE(live),      TAKE(undecided), TAKE(unproven)};
#undef TAKE
}

static bool is_empty(const struct gct_group_part *part)
{
    const struct gct_fates *fates = &part->fates;
    return fates->allocated.bytes + fates->survived.bytes + fates->live.bytes +
                   fates->unproven.bytes + part->earlier_live.bytes ==
               0 &&
           part->ages.count == 0;
}

static void add_group(gct_merged_survivors *merged, const gct_survivors *survivors,
                      const struct gct_survivor_group *group)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (const struct gct_group_part *part = group->parts; part; part = part->next)
        if (!is_empty(part))
            g_ptr_array_add(parts, (void *)part);
    /* Each of these is the sum of one part and of those after it. */
    struct gct_group_part *rests = g_new0(struct gct_group_part, parts->len + 1);
    for (guint i = parts->len; i-- > 0;) {
        const struct gct_group_part *part = parts->pdata[i];
        rests[i] = rests[i + 1];
        gct_add_fates(&rests[i].fates, &part->fates);
        gct_add_amount(&rests[i].earlier_live, part->earlier_live);
    }
    struct gct_figures left = gct_figures_of(survivors, &group->fates);
    struct gct_figure earlier_left = gct_earlier_figure_of(survivors, group);
    for (guint i = 0; i < parts->len; i++) {
        const struct gct_group_part *part = parts->pdata[i];
        bool is_last = i + 1 == parts->len;
        struct gct_survived_sum added = {.earlier_live =
                                             take(&earlier_left, part->earlier_live.bytes,
                                                  rests[i].earlier_live.bytes, is_last)};
        if (group->fates.allocated.bytes > 0) {
            added.figures = take_figures(&left, &part->fates, &rests[i].fates, is_last);
            added.ages = part->ages;
            added.has_sampled_ages = survivors->live_resolution > 0;
            added.lacks_clock = !survivors->context->traits.has_clock;
        }
        struct gct_sum_key key = gct_key_of_part(merged->pool, survivors->context->names,
                                                 survivors->by, part->type, *part->code);
        add_sum(gct_named_sum(&merged->parts, key), &added);
    }
    g_free(rests);
}

gct_merged_survivors *gct_reduce_survivors(const gct_survivors *survivors)
{
    gct_merged_survivors *merged = gct_merged_survivors_new(survivors->by, false);
    if (survivors->source == GCT_SURVIVORS_UNKNOWN)
        return merged;
    gct_pool_note_builds(merged->pool, survivors->context->names);
    merged->totals = gct_survivor_totals_of(survivors);
    merged->least_errors = gct_figures_of(survivors, &(struct gct_fates){0});
    for (guint i = 0; i < survivors->groups->len; i++)
        add_group(merged, survivors, survivors->groups->pdata[i]);
    for (guint i = 0; i < survivors->earlier_groups->len; i++) {
        const struct gct_survivor_group *group = survivors->earlier_groups->pdata[i];
        if (group->fates.allocated.bytes == 0)
            add_group(merged, survivors, group);
    }
    return merged;
}

/* Many traces. */

static void raise_errors(struct gct_figures *figures, const struct gct_figures *least)
{
#define RAISE(member)                \
    (figures->member.squared_error = \
         MAX(figures->member.squared_error, least->member.squared_error))
    RAISE(allocated);
    RAISE(survived);
    RAISE(promoted);
    RAISE(live);
#undef RAISE
}

void gct_merged_survivors_add(gct_merged_survivors *merged, const gct_merged_survivors *added,
                              const struct gct_process *process)
{
    gct_add_survivor_totals(&merged->totals, &added->totals);
    if (!merged->by_process)
        raise_errors(&merged->least_errors, &added->least_errors);
    if (!added->totals.bases)
        g_ptr_array_add(merged->without_data, (void *)process);
    g_auto(gct_pool_copies) copies = gct_name_pool_add(merged->pool, added->pool, process);
    gct_named_sums_add(&merged->parts, merged->pool, &added->parts, &copies,
                       merged->by_process ? process : NULL);
}

static int compare_parts(const void *left, const void *right)
{
    const struct gct_figures *a = &((const struct gct_survived_sum *)left)->figures;
    const struct gct_figures *b = &((const struct gct_survived_sum *)right)->figures;
    int order = gct_order_doubles(b->survived.bytes, a->survived.bytes);
    return order ? order : gct_order_doubles(b->allocated.bytes, a->allocated.bytes);
}

static int compare_rows(const void *left, const void *right)
{
    const struct gct_figures *a = &((const struct gct_survived_sum *)left)->figures;
    const struct gct_figures *b = &((const struct gct_survived_sum *)right)->figures;
    int order = gct_order_doubles(b->survived.bytes, a->survived.bytes);
    order = order ? order : gct_order_doubles(b->live.bytes, a->live.bytes);
    return order ? order : compare_parts(left, right);
}

static bool is_partial(const struct gct_figures *figures)
{
    return gct_is_partial(figures->survived) || gct_is_partial(figures->promoted) ||
           gct_is_partial(figures->live);
}

/* That nothing is live is a claim, which only all the traces together can make. */
static void doubt_empty_live(struct gct_figure *live)
{
    live->is_known &= !live->has_unknown_part || live->bytes > 0;
}

static void finish_row(const gct_merged_survivors *merged, const struct gct_object_row *row)
{
    struct gct_survived_sum *sum = (void *)row->sum;
    struct gct_figure *live = &sum->figures.live;
    doubt_empty_live(live);
    /* A trace that has no sample of the row's objects may still have had some. */
    if (!row->process)
        raise_errors(&sum->figures, &merged->least_errors);
    bool rest_is_live = live->is_known && !live->has_unknown_part && live->bytes > 0;
    sum->median_age = gct_age_percentile(&sum->ages, 0.5, sum->has_sampled_ages, rest_is_live);
    sum->p90_age = gct_age_percentile(&sum->ages, 0.9, sum->has_sampled_ages, rest_is_live);
}

void gct_merged_survivors_finish(gct_merged_survivors *merged)
{
    merged->rows =
        gct_group_parts(merged->pool, &merged->parts, merged->by, compare_parts, compare_rows);
    merged->has_partial_figures = is_partial(&merged->totals.figures);
    doubt_empty_live(&merged->totals.figures.live);
    for (guint i = 0; i < merged->rows.all->len; i++) {
        const struct gct_object_row *row = gct_object_row_at(&merged->rows, i);
        merged->has_partial_figures |= is_partial(&((struct gct_survived_sum *)row->sum)->figures);
        finish_row(merged, row);
    }
}
