/* The figures that are stated about some objects: their fates, with what is known of each and how
 * far it may be wrong. Unlike fates, figures need nothing else of their trace, so those of
 * different traces can be added. */
#ifndef GCT_ANALYZE_SURVIVORS_FIGURES_H
#define GCT_ANALYZE_SURVIVORS_FIGURES_H

#include "analyze/survivors/result.h"

/* A struct of zeros is the sum of no figures. */
struct gct_figure {
    bool is_known;         /* in a sum: for any of the traces */
    bool has_unknown_part; /* some trace has such objects, and cannot give the figure for them */
    double bytes;
    /* The error has two parts. Each trace is sampled independently, so the errors of sampling add
     * in quadrature. Bytes that may have gone unseen are a bound, and bounds add linearly. */
    double squared_error;
    double error_bound;
};

/* The members are those of struct gct_fates. The last two have no error. */
struct gct_figures {
    struct gct_figure allocated;
    struct gct_figure survived;
    struct gct_figure promoted;
    struct gct_figure live;
    struct gct_figure undecided;
    struct gct_figure unproven;
};

struct gct_figures gct_figures_of(const gct_survivors *survivors, const struct gct_fates *fates);
struct gct_figure gct_earlier_figure_of(const gct_survivors *survivors,
                                        const struct gct_survivor_group *group);

void gct_add_figure(struct gct_figure *sum, struct gct_figure added);
void gct_add_figures(struct gct_figures *sum, const struct gct_figures *added);

/* Returns how far the true bytes may be from the figure, with 95% confidence. */
double gct_error_of_figure(struct gct_figure figure);

/* Whether the figure is a sum that leaves out some traces, so that the truth may be higher. */
static inline bool gct_is_partial(struct gct_figure figure)
{
    return figure.is_known && figure.has_unknown_part;
}

enum gct_survivor_basis {
    GCT_BASIS_SAMPLES = 1,
    GCT_BASIS_MOVES = 2,
    GCT_BASIS_COLLECTOR_STEPS = 4
};

/* What is stated about all the objects of a trace, or of several. In a sum, each flag is set if it
 * is in any trace. */
struct gct_survivor_totals {
    struct gct_figures figures;
    uint64_t collections;
    unsigned bases; /* a set of enum gct_survivor_basis, which is empty if nothing is known */
    bool is_estimated;
    bool has_errors; /* the survived bytes are not exact */
    bool has_sites;
    bool lacks_start;   /* a size limit has removed it */
    bool has_live_time; /* never in a sum, since each trace has its own clock */
    uint64_t live_at_ns;
};

struct gct_survivor_totals gct_survivor_totals_of(const gct_survivors *survivors);
void gct_add_survivor_totals(struct gct_survivor_totals *sum,
                             const struct gct_survivor_totals *added);

#endif
