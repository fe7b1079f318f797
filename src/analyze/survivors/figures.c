/* Turns fates into figures, and adds figures. */
#include "analyze/survivors/figures.h"

#include <math.h>

static struct gct_figure figure_of(const struct gct_fates *fates, bool is_known,
                                   struct gct_amount amount, double error)
{
    return (struct gct_figure){.is_known = is_known,
                               .has_unknown_part = !is_known && fates->allocated.bytes > 0,
                               .bytes = amount.bytes,
                               .squared_error = error * error};
}

struct gct_figures gct_figures_of(const gct_survivors *survivors, const struct gct_fates *fates)
{
    bool is_known = survivors->source != GCT_SURVIVORS_UNKNOWN;
    bool knows_survived = is_known && gct_knows_survived(fates);
    double allocated_error =
        survivors->counts_every_allocation ? 0 : gct_error_of(survivors, fates->allocated);
    double bound = survivors->estimates_unseen ? 0 : fates->unseen.bytes;
    struct gct_figures figures = {
        .allocated = figure_of(fates, is_known, fates->allocated, allocated_error),
        .survived = figure_of(fates, knows_survived, fates->survived,
                              gct_error_of_survived(survivors, fates) - bound),
        .promoted = figure_of(fates, knows_survived && survivors->has_generations, fates->promoted,
                              gct_error_of(survivors, fates->promoted)),
        .live = figure_of(fates, gct_knows_live(survivors, fates), fates->live,
                          gct_error_of_live(survivors, fates->live)),
        .undecided = figure_of(fates, is_known, fates->undecided, 0),
        .unproven = figure_of(fates, is_known, fates->unproven, 0)};
    figures.survived.error_bound = bound;
    return figures;
}

struct gct_figure gct_earlier_figure_of(const gct_survivors *survivors,
                                        const struct gct_survivor_group *group)
{
    return figure_of(&(struct gct_fates){0}, group->earlier_live.bytes > 0, group->earlier_live,
                     gct_error_of_live(survivors, group->earlier_live));
}

void gct_add_figure(struct gct_figure *sum, struct gct_figure added)
{
    sum->has_unknown_part |= added.has_unknown_part;
    sum->error_bound += added.error_bound;
    if (!added.is_known)
        return;
    sum->is_known = true;
    sum->bytes += added.bytes;
    sum->squared_error += added.squared_error;
}

void gct_add_figures(struct gct_figures *sum, const struct gct_figures *added)
{
    gct_add_figure(&sum->allocated, added->allocated);
    gct_add_figure(&sum->survived, added->survived);
    gct_add_figure(&sum->promoted, added->promoted);
    gct_add_figure(&sum->live, added->live);
    gct_add_figure(&sum->undecided, added->undecided);
    gct_add_figure(&sum->unproven, added->unproven);
}

double gct_error_of_figure(struct gct_figure figure)
{
    return sqrt(figure.squared_error) + figure.error_bound;
}

static unsigned basis_of(const gct_survivors *survivors)
{
    if (survivors->source == GCT_SURVIVORS_UNKNOWN)
        return 0;
    if (survivors->source == GCT_SURVIVORS_FROM_SAMPLES)
        return GCT_BASIS_SAMPLES;
    return survivors->has_only_moves ? GCT_BASIS_MOVES : GCT_BASIS_COLLECTOR_STEPS;
}

struct gct_survivor_totals gct_survivor_totals_of(const gct_survivors *survivors)
{
    bool has_unseen = survivors->total.unseen.bytes > 0;
    return (struct gct_survivor_totals){
        .figures = gct_figures_of(survivors, &survivors->total),
        .collections = survivors->collections,
        .bases = basis_of(survivors),
        .is_estimated = survivors->resolution > 0 || (survivors->estimates_unseen && has_unseen),
        .has_errors = survivors->resolution > 0 || has_unseen,
        .has_sites = survivors->has_sites,
        .lacks_start = !survivors->completeness.start_is_kept,
        .has_live_time = survivors->knows_live && survivors->context->traits.has_clock,
        .live_at_ns = survivors->live_at_ns};
}

void gct_add_survivor_totals(struct gct_survivor_totals *sum,
                             const struct gct_survivor_totals *added)
{
    gct_add_figures(&sum->figures, &added->figures);
    sum->collections += added->collections;
    sum->bases |= added->bases;
    sum->is_estimated |= added->is_estimated;
    sum->has_errors |= added->has_errors;
    sum->has_sites |= added->has_sites;
    sum->lacks_start |= added->lacks_start;
}
