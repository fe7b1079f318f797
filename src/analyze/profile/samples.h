/* CPU samples, by thread and stack. */
#ifndef GCT_ANALYZE_PROFILE_SAMPLES_H
#define GCT_ANALYZE_PROFILE_SAMPLES_H

#include "analyze/profile/code_map.h"
#include "analyze/profile/counts.h"
#include "analyze/profile/stacks.h"

struct gct_samples {
    /* These four hold once gct_samples_end has run. `where` is a whole stack, whose innermost frame
     * is the code that was running, and `sort` is the thread. */
    struct gct_counts by_stack;
    uint64_t by_kind[GCT_CODE_KINDS];
    uint64_t count;
    uint64_t waiting; /* left out, as the thread was not on a CPU */

    struct gct_stack_tree *stacks;
    gct_code_map *code;
    bool has_sleepers;
    struct gct_counts taken;
    GHashTable *places;
    GHashTable *last_places; /* by thread */
};

/* It takes `code` over, which may be NULL if no sample will be added. */
void gct_samples_init(struct gct_samples *samples, struct gct_methods *methods, bool has_sleepers,
                      gct_code_map *code);
void gct_samples_clear(struct gct_samples *samples);

void gct_samples_add(struct gct_samples *samples, const struct gct_event *event);
void gct_samples_end(struct gct_samples *samples);

#endif
