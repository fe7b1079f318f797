/* The result of analyze/survivors, in the terms that survivors.h defines. */
#ifndef GCT_ANALYZE_SURVIVORS_RESULT_H
#define GCT_ANALYZE_SURVIVORS_RESULT_H

#include "analyze/profile/attribution.h"
#include "analyze/survivors/ages.h"
#include "trace/completeness.h"

/* Some bytes, which may be an estimate from samples. Amounts add up member by member. The bytes are
 * whole numbers, so their sums do not depend on the order. */
struct gct_amount {
    double bytes;
    double variance; /* 0 if the bytes are exact */
};

/* Some objects that collections have kept, by the measures that decide how long that takes. */
struct gct_kept {
    struct gct_amount amount;
    double objects;
    double unscanned_objects; /* those that are known to hold no references */
    double scanned_bytes;     /* what marking has to read, as far as their types tell */
};

/* What became of some objects. Each member but the first is a part of `allocated`. */
struct gct_fates {
    struct gct_amount allocated;
    struct gct_amount survived;
    struct gct_amount promoted;
    /* The part of `promoted` that is known to have been dead, and kept only for a finalizer. */
    struct gct_amount finalizable;
    struct gct_amount live;
    struct gct_amount undecided; /* the trace does not show whether they would survive */
    /* These have outlasted a collection, but are known neither to be live nor to be dead. */
    struct gct_amount unproven;
    /* A collection has examined these large objects, but the moves do not show whether it kept
     * them. They are undecided, unless there are samples to estimate their part of `survived`. */
    struct gct_amount unseen;
};

/* One object or sample, from its birth until it died or the evidence ended. */
struct gct_object_life {
    uint64_t birth_entry;
    uint64_t birth_ns;
    uint64_t vtable;
    uint64_t stack;   /* 0 if it is unknown */
    const char *type; /* this and `code` last as long as the result */
    const struct gct_attribution *code;
    struct gct_fates fates; /* what it adds to its group */
};

/* The objects of one type and one attribution. The members are as in their group. */
struct gct_group_part {
    const char *type;
    const struct gct_attribution *code;
    struct gct_fates fates; /* these are not capped */
    struct gct_amount earlier_live;
    struct gct_age_scales ages;
    const struct gct_group_part *next; /* in its group, or NULL */
};

/* The objects of one row. The members up to `other_lines` are as in struct gct_allocation_group. */
struct gct_survivor_group {
    const char *type;
    const char *site;
    struct gct_attribution code;
    unsigned other_lines;
    bool has_other_types;
    const struct gct_group_part *parts; /* the first of them */

    struct gct_fates fates;
    struct gct_age median_age;
    struct gct_age p90_age;
    /* The live bytes of objects that were born in what a size limit has removed, whatever the
     * scope. They are not in `fates`, since nothing is known of the others that were born there. */
    struct gct_amount earlier_live;

    /* These two are about the minor pauses in scope, whenever the objects were born. Each pause's
     * time is divided among the groups in proportion to their bytes that survived it. A
     * sample counts only in the first pause that it survives. */
    struct gct_kept kept_by_minor;
    uint64_t minor_pause_ns;
    /* These two are about the program's own full collections in scope: the sum over all of them,
     * and the most that one has kept. */
    struct gct_kept kept_by_full;
    struct gct_amount most_kept_by_full;
};

/* What the collections of one pause examined and kept, whenever it was born. */
struct gct_pause_survivors {
    uint64_t entry; /* that of the struct gct_pause */
    bool is_full;
    struct gct_kept kept;
    struct gct_amount promoted;
};

enum gct_survivor_source {
    GCT_SURVIVORS_UNKNOWN, /* the trace does not show what becomes of objects */
    GCT_SURVIVORS_FROM_SAMPLES,
    GCT_SURVIVORS_FROM_OBJECTS /* from the events of every object, such as its moves */
};

struct gct_survivor_options {
    enum gct_allocs_by by;         /* any but GCT_ALLOCS_BY_THREAD */
    bool separates_generated_code; /* see gct_attributions_separate_generated_code */
    /* Complete evidence, which must outlive the result. If it is NULL, the analysis makes a pass to
     * find its own. */
    const struct gct_survival_evidence *evidence;
    /* If this is not NULL, it gets each life that began in scope, once, in no particular order. */
    void (*on_life)(void *state, const struct gct_object_life *life);
    void *state;
};

typedef struct gct_survivors {
    const struct gct_context *context;
    enum gct_allocs_by by;
    enum gct_survivor_source source;

    /* Of struct gct_survivor_group, for those born in scope, with the most survived first. */
    GPtrArray *groups;
    struct gct_fates total;
    /* Of struct gct_pause_survivors, in order, for the pauses in scope whose survivors the trace
     * shows. */
    GArray *pauses;
    /* Of struct gct_survivor_group, for those that survived a minor pause in scope, with the most
     * `minor_pause_ns` first. */
    GPtrArray *minor_groups;
    uint64_t minor_pause_ns;   /* of the minor ones among `pauses` */
    GPtrArray *full_groups;    /* likewise for those with `kept_by_full`, in no particular order */
    GPtrArray *earlier_groups; /* likewise for those with `earlier_live` */

    uint64_t collections; /* how many count for survival, in the whole trace */
    bool has_generations;
    bool knows_live;     /* a full collection has shown what is live */
    uint64_t live_at_ns; /* the time of the last such collection */
    /* That collection was the recorder's, after the teardown. What it found dead is unproven. */
    bool live_follows_teardown;
    /* The bytes that one sample stands for, or 0 if the figures are exact. For `live` it may be
     * more, because the recorder thins the samples that it keeps. */
    double resolution;
    double live_resolution;
    bool counts_every_allocation; /* so `allocated` is exact, even if the rest is not */
    /* The trace has only the moves of objects. It misses a survivor that is pinned until it dies,
     * and only a snapshot shows the fate of a large or an old object. */
    bool has_only_moves;
    bool estimates_unseen; /* samples give the survivors among the large objects */
    bool skips_objects; /* their events would be the better source, but the evidence forbids them */
    bool sites_come_from_calls;
    bool has_sites;
    bool has_lines;
    bool has_batches;    /* see struct gct_type_site */
    bool misses_changes; /* so the fates of the samples before the gap are unknown */
    /* The trace does not say which objects are born old, and whether some were taken to be. */
    bool lacks_spaces;
    bool infers_old_births;
    bool misses_gc_level; /* the level was `gc` for some time, which has no allocations */
    bool ignores_threads; /* the scope names threads, but the trace's samples do not */
    /* These two say why a replay stopped early; see struct gct_replay_totals. */
    bool has_tiny_objects;
    uint64_t next_process_entry;
    uint64_t abandoned_at; /* the last entry at which following all took too long, or 0 */
    struct gct_completeness completeness;

    /* The rest is private. */
    const struct gct_survival_evidence *evidence;
    struct gct_survival_evidence *own_evidence; /* the same, or NULL */
    struct gct_survivor_tally *tally;
} gct_survivors;

/* Returns NULL if the trace does not show what survived the pause that begins at this entry. */
const struct gct_pause_survivors *gct_survivors_of_pause(const gct_survivors *survivors,
                                                         uint64_t entry);

/* The page applies the rules below to a selection, so keep narrow_survivors.js in step with them.
 */

/* Returns how far the true bytes may be from the amount, with 95% confidence. */
double gct_error_of(const gct_survivors *survivors, struct gct_amount amount);
double gct_error_of_survived(const gct_survivors *survivors, const struct gct_fates *fates);
double gct_error_of_live(const gct_survivors *survivors, struct gct_amount live);

static inline void gct_add_amount(struct gct_amount *sum, struct gct_amount added)
{
    sum->bytes += added.bytes;
    sum->variance += added.variance;
}

static inline void gct_add_kept(struct gct_kept *sum, const struct gct_kept *added)
{
    gct_add_amount(&sum->amount, added->amount);
    sum->objects += added->objects;
    sum->unscanned_objects += added->unscanned_objects;
    sum->scanned_bytes += added->scanned_bytes;
}

void gct_add_fates(struct gct_fates *sum, const struct gct_fates *added);

/* Call this on a finished sum of lives. Where its members come from different samples, chance can
 * make a part larger than the whole, and this cuts it down. */
void gct_cap_fates(struct gct_fates *fates);

/* `survived` and `promoted` say nothing if every byte is undecided. */
static inline bool gct_knows_survived(const struct gct_fates *fates)
{
    return fates->survived.bytes > 0 || fates->undecided.bytes < fates->allocated.bytes;
}

/* What died during the teardown was probably garbage if a good part of the same objects outlived
 * it, because their holder then did too. */
#define GCT_UNPROVEN_PER_LIVE_AFTER_TEARDOWN 10

/* Returns 0 if no full collection has shown what is live. */
static inline unsigned gct_unproven_per_live(const gct_survivors *survivors)
{
    if (!survivors->knows_live)
        return 0;
    return survivors->live_follows_teardown ? GCT_UNPROVEN_PER_LIVE_AFTER_TEARDOWN : 1;
}

/* `live` would mislead if more is unproven, unless that is a negligible part of the objects.
 * Without a full collection, it is known only if a tenth at most is undecided and the rest died. */
static inline bool gct_knows_live(const gct_survivors *survivors, const struct gct_fates *fates)
{
    if (!survivors->knows_live)
        return gct_knows_survived(fates) && fates->survived.bytes + fates->unproven.bytes == 0 &&
               fates->undecided.bytes <= fates->allocated.bytes / 10;
    double tolerated = fates->live.bytes * gct_unproven_per_live(survivors);
    return (fates->live.bytes > 0 || gct_knows_survived(fates)) &&
           fates->unproven.bytes <= MAX(tolerated, fates->allocated.bytes / 100);
}

#endif
