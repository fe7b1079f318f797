/* The rows of a story, with repetition folded if it is for people. */
#ifndef GCT_ANALYZE_LIFE_CHRONICLE_H
#define GCT_ANALYZE_LIFE_CHRONICLE_H

#include "analyze/model/cycle.h"
#include "analyze/table.h"

struct gct_episode {
    const struct gct_event *event;
    struct gct_words moment;
    uint64_t address; /* of the object, afterwards */
    uint64_t slot;    /* a slot or link that has the object, or 0 */
    const char *what; /* ends with the slot, if there is one */
    bool stands_alone;
};

typedef struct gct_chronicle gct_chronicle;

gct_chronicle *gct_chronicle_new(bool folds);

void gct_chronicle_add(gct_chronicle *chronicle, const struct gct_episode *episode);

/* What comes next is not folded into what came before. */
void gct_chronicle_begin_chapter(gct_chronicle *chronicle);

/* Finds the objects that the slots were in, adds the rows to `result`, and frees the chronicle. */
void gct_chronicle_end(gct_chronicle *chronicle, const struct gct_subject *subject,
                       const struct gct_terms *terms, struct gct_result *result);

#endif
