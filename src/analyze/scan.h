/* What every analysis starts from: a trace, its names, and the part that the user asked about. */
#ifndef GCT_ANALYZE_SCAN_H
#define GCT_ANALYZE_SCAN_H

#include "analyze/names.h"

/* All ends are included. */
struct gct_scope {
    uint64_t first_entry;
    uint64_t last_entry;
    uint64_t first_ns;
    uint64_t last_ns;
    GArray *threads; /* of uint64_t; empty means all */
};

struct gct_subject {
    gct_reader *reader;
    gct_names *names;
    struct gct_scope scope;
    /* Told now and then how far a pass has come, from 0 to 1, and 1 at its end. May be NULL. */
    void (*progress)(double fraction);
};

bool gct_scope_is_everything(const struct gct_scope *scope);

/* A new filter that passes what is in scope. */
gct_filter *gct_scope_filter(const struct gct_scope *scope);

/* A new filter that passes these kinds, in or out of scope. */
gct_filter *gct_kind_filter(const enum gct_kind *kinds, size_t count);

/* Adds every built-in kind of the set of `families`. */
void gct_filter_add_families(gct_filter *filter, unsigned families);

/* The time at which the entry was written. That is the end of the trace for an entry past it, and
 * for the names that `record` adds when the program has ended. */
uint64_t gct_time_of_entry(const struct gct_subject *subject, uint64_t entry);

bool gct_trace_has(const struct gct_subject *subject, unsigned kind);
/* Whether its events are those of SGen's protocol, which has no levels, names or threads. */
bool gct_trace_is_sgens(const struct gct_subject *subject);
/* What it takes to get the per-object events that such a trace lacks. */
#define GCT_HEAVY_ADVICE "that takes a collector built with SGEN_HEAVY_BINARY_PROTOCOL"

/* How to get a trace like this one that has every birth and move; it follows "does not ...; ". */
const char *gct_objects_advice(const struct gct_subject *subject);

bool gct_trace_has_clock(const struct gct_subject *subject);

/* A trace that states no level holds whatever its collector logs. */
enum gct_level gct_trace_first_level(const struct gct_subject *subject);

/* One pass over the events that pass a filter. */
struct gct_scan {
    const struct gct_subject *subject;
    gct_filter *filter;
    const struct gct_event *next;
    size_t left;
};

/* The scan takes the filter over, and frees it at its end. */
struct gct_scan gct_scan_begin(const struct gct_subject *subject, gct_filter *filter);
void gct_scan_end(struct gct_scan *scan);

bool gct_scan_refill(struct gct_scan *scan);

/* NULL after the last event. */
static inline const struct gct_event *gct_scan_next(struct gct_scan *scan)
{
    if (scan->left == 0 && !gct_scan_refill(scan))
        return NULL;
    scan->left--;
    return scan->next++;
}

#endif
