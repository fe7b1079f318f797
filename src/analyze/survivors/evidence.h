/* Says which collections of a trace are evidence about the program, and in which pause each ran.
 *
 *     | the program's collections | the recorder's last ones | the teardown |
 *     |  show survival and life   |   show only what is live |  shows nothing |
 *
 * What is in use at the recorder's last look might have died before the program's next collection,
 * so it has not survived in the sense that costs the program time.
 *
 * The recorder's last look may come after the teardown has begun. It then proves which samples are
 * alive, but not that the others were garbage. So it is used only if the last check before the
 * teardown was a partial one. */
#ifndef GCT_ANALYZE_SURVIVORS_EVIDENCE_H
#define GCT_ANALYZE_SURVIVORS_EVIDENCE_H

#include "analyze/pauses/pauses.h"
#include "analyze/replay/model/guarantees.h"

typedef struct gct_survival_evidence {
    struct gct_context whole; /* the trace without a scope */
    const gct_pauses *pauses;
    gct_pauses *own_pauses; /* the same, unless they are the caller's; or NULL */
    bool only_samples;      /* the events of every object are not to be replayed, which is slow */
    struct gct_guarantees guarantees; /* only if the trace has alloc events */
    bool has_guarantees;
    uint64_t survival_end;      /* the entry at which the program's own collections end */
    uint64_t teardown;          /* the entry at which it begins */
    uint64_t last_check;        /* the entry of the last `sample_check` to use, or 0 */
    bool has_check_of_survival; /* a `sample_check` comes before `survival_end` */
} gct_survival_evidence;

/* The evidence is complete after the driver's next step. `pauses` is NULL, or was collected with
 * the same driver and outlives the evidence. If it is NULL or the driver has a scope, this makes a
 * pass of its own at once. */
gct_survival_evidence *gct_survival_evidence_collect(gct_driver *driver, const gct_pauses *pauses,
                                                     bool only_samples);
void gct_survival_evidence_free(gct_survival_evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_survival_evidence, gct_survival_evidence_free)

/* Returns the entry of the first of the pauses that end the list and are for the shutdown, or
 * UINT64_MAX. The teardown begins there if nothing else marks it. */
uint64_t gct_find_shutdown(const GArray *pauses);

struct gct_check_place {
    uint64_t entry;
    bool is_full;
};

/* Sets `last_check` and `has_check_of_survival` from the other members and the usable checks. */
void gct_choose_checks(struct gct_survival_evidence *evidence, const struct gct_check_place *checks,
                       size_t count);

/* Returns the last pause that began before the entry, or NULL. */
const struct gct_pause *gct_pause_before(const struct gct_survival_evidence *evidence,
                                         uint64_t entry);

static inline bool gct_is_minor_pause(const struct gct_pause *pause)
{
    return pause->work & GCT_WORK_MINOR &&
           !(pause->work & (GCT_WORK_MAJOR | GCT_WORK_CONCURRENT_FINISH));
}

#endif
