/* Turns an event into a row of typed cells, for `grep` and the exports. A row has two parts. Its
 * place is what every event has, such as its entry and time. Its facts are the event's own fields,
 * and each vtable among them is followed by the name of its type. */
#ifndef GCT_REPORT_EVENT_ROW_H
#define GCT_REPORT_EVENT_ROW_H

#include "event/schema.h"
#include "report/table.h"
#include "trace/context.h"

/* A row points into its event, and is valid only as long as the event is. Keys are interned, so
 * they can be compared as pointers. No row has the same key twice. */
struct gct_event_row {
    struct gct_cell place[GCT_PLACE_KEYS];
    bool is_landmark; /* see analyze/search/grep.h */
    size_t fact_count;
    struct gct_fact facts[2 * GCT_MAX_FIELDS];
};

typedef struct gct_row_maker gct_row_maker;

/* A row maker knows the keys of each kind of event in the trace. Free it with g_free. */
gct_row_maker *gct_row_maker_new(const struct gct_context *context);

/* For a growing trace, in which names and events may be yet to come. `possible_fields` says for
 * each kind what `fields_in_trace` can grow to. */
gct_row_maker *gct_row_maker_for_growth(const struct gct_context *context,
                                        const unsigned possible_fields[GCT_KIND_LIMIT]);

/* Appends the keys that an event of this kind can have in the trace, if `keys` lacks them. */
void gct_list_fact_keys(const gct_row_maker *maker, unsigned kind, GPtrArray *keys);

void gct_make_row(const gct_row_maker *maker, const struct gct_event *event, bool hit,
                  struct gct_event_row *row);

#endif
