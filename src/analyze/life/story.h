/* Follows one object through a replay. */
#ifndef GCT_ANALYZE_LIFE_STORY_H
#define GCT_ANALYZE_LIFE_STORY_H

#include "analyze/life/chronicle.h"
#include "analyze/life/origin.h"

#define GCT_NO_ENTRY UINT64_MAX

struct gct_story {
    GArray *addresses; /* of uint64_t */
    struct gct_object last;
    uint64_t born;
    uint64_t thread; /* that made it, or 0 */
    uint64_t stack;
    uint64_t dead_since; /* when a collection passed it over */
    enum gct_leaving leaving;
    uint64_t left_at;
    bool is_in_gap;   /* it was met where events are missing */
    bool is_doubtful; /* see GCT_OBJECT_DOUBTFUL */
};

static inline struct gct_story gct_empty_story(void)
{
    return (struct gct_story){.addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                              .last.flags = GCT_OBJECT_UNSIZED,
                              .born = GCT_NO_ENTRY,
                              .dead_since = GCT_NO_ENTRY};
}

/* For the last row of a story. */
const char *gct_leaving_in_words(enum gct_leaving leaving);

/* Tells the chronicle of the object that begins there. The caller frees `addresses`. */
struct gct_story gct_follow_object(const struct gct_subject *subject, const struct gct_terms *terms,
                                   struct gct_origin origin, gct_chronicle *chronicle);

#endif
