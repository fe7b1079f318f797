/* Finds out what becomes of the objects that a program allocates. This is the main header of
 * analyze/survivors.
 *
 * An object has *survived* if a collection examined it and kept it. It was *promoted* if it was
 * born young and reached an older generation. It is *live* if the last full collection kept it, and
 * nothing has shown it dead since. Only the collections before the teardown count, and those that
 * the recorder caused after the program's last one count only for what is live.
 *
 * The scope picks objects by their birth, and their fate comes from the whole trace. So the sums of
 * adjoining scopes add up. */
#ifndef GCT_ANALYZE_SURVIVORS_SURVIVORS_H
#define GCT_ANALYZE_SURVIVORS_SURVIVORS_H

#include "analyze/profile/attribution.h"
#include "trace/completeness.h"
#include "trace/driver.h"

/* Some bytes, which may be an estimate from samples. Amounts add up member by member. */
struct gct_amount {
    double bytes;
    double variance; /* 0 if the bytes are exact */
};

/* What became of some objects. Each member but the first is a part of `allocated`. */
struct gct_fates {
    struct gct_amount allocated;
    struct gct_amount survived;
    struct gct_amount promoted;
    struct gct_amount live;
    struct gct_amount undecided; /* the trace does not show whether these survive a collection */
    struct gct_amount unproven;  /* these are not known to be dead, and not known to be live */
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

/* An age by which some share of a group's bytes had died. A death is noticed only by the next
 * collection that examines the object, so an age is an upper bound. */
struct gct_age {
    bool is_known;
    bool is_lower_bound;  /* too few have died, and the others have reached this age */
    uint64_t clock;       /* on the allocation clock */
    uint64_t collections; /* how many collections the objects outlasted */
};

/* The objects of one row. The members up to `other_lines` are as in struct gct_allocation_group. */
struct gct_survivor_group {
    const char *type;
    const char *site;
    struct gct_attribution code;
    unsigned other_lines;

    struct gct_fates fates;
    struct gct_age median_age;
    struct gct_age p90_age;

    /* These two are about the minor pauses in scope, whenever the objects were born. Each pause's
     * time is divided among the groups in proportion to their bytes that survived it. */
    struct gct_amount survived_minor;
    uint64_t minor_pause_ns;
};

#define GCT_TOP_SURVIVORS 3U

/* What the collections of one pause examined and kept, whenever it was born. */
struct gct_pause_survivors {
    uint64_t entry; /* that of the struct gct_pause */
    bool is_full;
    struct gct_amount survived;
    struct gct_amount promoted;
    struct {
        const struct gct_survivor_group *group; /* NULL if there are no more */
        struct gct_amount survived;
    } top[GCT_TOP_SURVIVORS]; /* the largest first */
};

enum gct_survivor_source {
    GCT_SURVIVORS_UNKNOWN, /* the trace does not show what becomes of objects */
    GCT_SURVIVORS_FROM_SAMPLES,
    GCT_SURVIVORS_FROM_OBJECTS /* from the events of every object, such as its moves */
};

struct gct_survivor_options {
    enum gct_allocs_by by; /* any but GCT_ALLOCS_BY_THREAD */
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
    uint64_t minor_pause_ns; /* of the minor ones among `pauses` */

    uint64_t collections; /* how many count for survival, in the whole trace */
    bool has_generations;
    bool knows_live;     /* a full collection has shown what is live */
    uint64_t live_at_ns; /* the time of the last such collection */
    /* The bytes that one sample stands for, which is how much can go unseen; 0 if all is exact. */
    double resolution;
    bool has_sites;
    struct gct_completeness completeness;

    struct gct_survivor_tally *tally; /* private */
} gct_survivors;

/* The result is filled in when the driver has run. */
gct_survivors *gct_survivors_collect(gct_driver *driver,
                                     const struct gct_survivor_options *options);
void gct_survivors_free(gct_survivors *survivors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_survivors, gct_survivors_free)

/* Returns NULL if the trace does not show what survived the pause that begins at this entry. */
const struct gct_pause_survivors *gct_survivors_of_pause(const gct_survivors *survivors,
                                                         uint64_t entry);

/* Returns how far the true bytes may be from the amount, with 95% confidence. */
double gct_error_of(const gct_survivors *survivors, struct gct_amount amount);

/* `survived` and `promoted` say nothing if every byte is undecided. */
static inline bool gct_knows_survived(const struct gct_fates *fates)
{
    return fates->survived.bytes > 0 || fates->undecided.bytes < fates->allocated.bytes;
}

/* `live` would mislead if most of what may be alive is unproven. */
static inline bool gct_knows_live(const gct_survivors *survivors, const struct gct_fates *fates)
{
    return survivors->knows_live && fates->unproven.bytes <= fates->live.bytes;
}

#endif
