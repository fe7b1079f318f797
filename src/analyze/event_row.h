/* An event as typed values with keys: where it is in the trace, then its fields, with the name of
 * each vtable's type beside it. */
#ifndef GCT_ANALYZE_EVENT_ROW_H
#define GCT_ANALYZE_EVENT_ROW_H

#include "analyze/scan.h"
#include "analyze/table.h"
#include "event/schema.h"

/* It points into the event. Equal keys are the same pointer, and no row has a key twice. */
struct gct_event_row {
    struct gct_cell place[GCT_PLACE_KEYS];
    bool is_landmark; /* no result, but the last collection_begin or _end before the next one */
    size_t fact_count;
    struct gct_fact facts[2 * GCT_MAX_FIELDS];
};

typedef struct gct_row_maker gct_row_maker;

/* Free it with g_free. */
gct_row_maker *gct_row_maker_new(const struct gct_subject *subject);

/* Adds to `keys` those that facts of this kind can have in the trace, unless they are there. */
void gct_list_fact_keys(const gct_row_maker *maker, unsigned kind, GPtrArray *keys);

void gct_make_row(const gct_row_maker *maker, const struct gct_event *event, bool hit,
                  struct gct_event_row *row);

#endif
