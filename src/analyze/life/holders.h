/* Which object a slot lay in, at some moment. */
#ifndef GCT_ANALYZE_LIFE_HOLDERS_H
#define GCT_ANALYZE_LIFE_HOLDERS_H

#include "analyze/model/terms.h"

struct gct_holding {
    /* The question: an event that names the slot. */
    uint64_t entry;
    unsigned kind;
    uint64_t slot;

    uint64_t holder; /* stays 0 if the slot lay in no known object */
    uint64_t vtable;
};

/* Answers an array of pointers to struct gct_holding, in one pass. */
void gct_find_holders(const struct gct_subject *subject, const struct gct_terms *terms,
                      GPtrArray *holdings);

#endif
