/* The analysis context, which every analysis starts from: an open trace, its traits, its names, and
 * the scope. The scope is the part of the trace that the user asked about.
 *
 * A context owns nothing. To analyse another part of the same trace, copy the context and change
 * the scope of the copy. */
#ifndef GCT_TRACE_CONTEXT_H
#define GCT_TRACE_CONTEXT_H

#include "trace/names.h"
#include "trace/traits.h"

/* An event is in scope if it lies in both ranges and comes from one of the threads. The ranges
 * include their ends. */
struct gct_scope {
    uint64_t first_entry;
    uint64_t last_entry;
    uint64_t first_ns;
    uint64_t last_ns;
    const uint64_t *threads;
    size_t thread_count; /* 0 stands for all threads */
};

#define GCT_WHOLE_TRACE ((struct gct_scope){.last_entry = UINT64_MAX, .last_ns = UINT64_MAX})

struct gct_context {
    gct_reader *reader;
    struct gct_traits traits;
    gct_names *names;
    struct gct_scope scope;
    /* If it is not NULL, this is told how far each pass has come. The fraction is below 1 during
     * the pass, and is 1 once at its end. */
    void (*progress)(double fraction);
};

/* Whether the trace may have events of this kind, in or out of scope. */
bool gct_trace_has(const struct gct_context *context, unsigned kind);

/* These read a property from the trace's header. They return NULL and 0 if the property is missing
 * or empty. */
const char *gct_text_property(const gct_reader *reader, const char *key);
uint64_t gct_number_property(const gct_reader *reader, const char *key);

/* Whether the program's author wrote this type. A leak is named after such a type where that is
 * possible. */
bool gct_is_own_type(const struct gct_context *context, const char *type);

bool gct_scope_is_everything(const struct gct_scope *scope);

/* This tries the scope's threads one by one. To test very many events, use gct_scope_filter. */
bool gct_is_in_scope(const struct gct_scope *scope, const struct gct_event *event);

/* Returns a new filter that passes the events in scope. */
gct_filter *gct_scope_filter(const struct gct_scope *scope);

/* Returns a new filter that passes the events of these kinds, in or out of scope. */
gct_filter *gct_kind_filter(const enum gct_kind *kinds, size_t count);

/* Returns a new filter that passes nothing until kinds are added to it. */
gct_filter *gct_empty_filter(void);

/* Whether events of this kind can pass the filter. */
bool gct_filter_has_kind(const gct_filter *filter, unsigned kind);

/* Adds every built-in kind that belongs to one of the set of `families`. */
void gct_filter_add_families(gct_filter *filter, unsigned families);

/* An alloc event is an `alloc`, an `alloc_pinned` or an `alloc_degraded`. All three have the fields
 * of `alloc`. */
static inline bool gct_is_alloc_event(const struct gct_event *event)
{
    return event->kind == GCT_EV_alloc || event->kind == GCT_EV_alloc_pinned ||
           event->kind == GCT_EV_alloc_degraded;
}

bool gct_trace_has_alloc_events(const struct gct_context *context);
void gct_filter_add_alloc_events(gct_filter *filter);

#endif
