/* Adds up the lives that a source finds, by group, and what each collection kept, by pause. */
#ifndef GCT_ANALYZE_SURVIVORS_TALLY_H
#define GCT_ANALYZE_SURVIVORS_TALLY_H

#include "analyze/survivors/evidence.h"
#include "analyze/survivors/result.h"

typedef struct gct_survivor_tally gct_survivor_tally;

/* The moment at which something happened, on the three scales of age. */
struct gct_moment {
    uint64_t clock;
    uint64_t collections; /* how many had ended */
    uint64_t time_ns;
};

struct gct_object_birth {
    struct gct_birthplace *place; /* its type and its stack */
    uint64_t entry;
    uint64_t time_ns;
    struct gct_moment moment; /* the source sets this */
    bool is_in_scope;
};

gct_survivor_tally *gct_tally_new(gct_survivors *result,
                                  const struct gct_survivor_options *options);
void gct_tally_free(gct_survivor_tally *tally);

/* `site` is NULL unless the sites come from calls. */
struct gct_object_birth gct_tally_birth(gct_survivor_tally *tally, const struct gct_event *event,
                                        uint64_t vtable, uint64_t stack, const char *site);

/* Gives an object the type that its language has found for it since its birth. */
void gct_tally_retype(gct_survivor_tally *tally, struct gct_object_birth *birth, uint64_t entry,
                      uint64_t vtable);

/* The ids from which an object's type and its site come. */
struct gct_birth_ids {
    uint64_t vtable;
    uint64_t stack;
};

struct gct_birth_ids gct_ids_of_birth(const struct gct_object_birth *birth);

/* These two do nothing for an object that was born out of scope. */
void gct_tally_life(gct_survivor_tally *tally, const struct gct_object_birth *birth,
                    const struct gct_fates *fates);
void gct_tally_age(const struct gct_object_birth *birth, struct gct_moment end, double bytes,
                   bool is_censored);

/* Adds the live bytes of a sample whose birth a size limit has removed. */
void gct_tally_earlier(const struct gct_object_birth *birth, struct gct_amount live);

/* Adds an object whose fate the trace does not show. */
void gct_tally_undecided(gct_survivor_tally *tally, const struct gct_object_birth *birth,
                         struct gct_amount amount);

/* Call the first for each object that a collection has examined and kept, and then the second.
 * `entry` lies in the collection's last pause or soon after it. Unless `is_complete`, the
 * collection may have kept other objects too, and its pause then gets no figures. `is_repeated`
 * marks a sample that has survived before: one that stays pinned would otherwise lend its weight to
 * its group in every minor pause. */
void gct_tally_kept(gct_survivor_tally *tally, const struct gct_object_birth *birth, uint64_t size,
                    uint64_t weight, bool is_promoted, bool is_repeated);
void gct_tally_collection(gct_survivor_tally *tally, uint64_t entry, bool is_full,
                          bool is_complete);

/* Call this before a collection reviews `count` objects. A trace can keep the same objects through
 * countless collections without any event for them, which would take quadratic time. So this
 * returns false if the reviews far outnumber the events, and the source must then forget all. */
bool gct_tally_may_review(gct_survivor_tally *tally, uint64_t entry, size_t count);

/* Fills in the groups of the result. */
void gct_tally_finish(gct_survivor_tally *tally);

/* Returns what an object adds to a sum if it stands for `weight` bytes, with the variance of
 * Horvitz and Thompson. */
static inline struct gct_amount gct_amount_of(uint64_t size, uint64_t weight)
{
    return (struct gct_amount){(double)weight,
                               (double)weight * (double)(weight - MIN(size, weight))};
}

#endif
