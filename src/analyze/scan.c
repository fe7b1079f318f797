#include "analyze/scan.h"

#include "event/vocabulary.h"
#include "format/mlpd/mlpd.h"
#include "format/sgen/variant.h"

bool gct_scope_is_everything(const struct gct_scope *scope)
{
    return scope->first_entry == 0 && scope->last_entry == UINT64_MAX && scope->first_ns == 0 &&
           scope->last_ns == UINT64_MAX && scope->threads->len == 0;
}

gct_filter *gct_scope_filter(const struct gct_scope *scope)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, scope->first_entry, scope->last_entry);
    gct_filter_set_times(filter, scope->first_ns, scope->last_ns);
    for (guint i = 0; i < scope->threads->len; i++)
        gct_filter_add_thread(filter, g_array_index(scope->threads, uint64_t, i));
    return filter;
}

gct_filter *gct_kind_filter(const enum gct_kind *kinds, size_t count)
{
    gct_filter *filter = gct_filter_new();
    for (size_t i = 0; i < count; i++)
        gct_filter_add_kind(filter, kinds[i]);
    return filter;
}

void gct_filter_add_families(gct_filter *filter, unsigned families)
{
    for (unsigned kind = GCT_EV_NONE + 1; kind < GCT_BUILT_IN_LIMIT; kind++)
        if (families & 1U << gct_family_of(kind))
            gct_filter_add_kind(filter, kind);
}

/* No thread wrote such a name, and it bears the time from which it holds. */
static bool is_added_name(const struct gct_event *event)
{
    return event->kind == GCT_EV_native_symbol ||
           (event->thread == 0 && gct_family_of(event->kind) == GCT_FAMILY_NAME);
}

uint64_t gct_time_of_entry(const struct gct_subject *subject, uint64_t entry)
{
    gct_filter *filter = gct_filter_new();
    gct_filter_set_entries(filter, entry, UINT64_MAX);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    const struct gct_event *event = gct_scan_next(&scan);
    while (event && is_added_name(event))
        event = gct_scan_next(&scan);
    uint64_t time_ns = event ? event->time_ns : gct_reader_info(subject->reader)->end_ns;
    gct_scan_end(&scan);
    return time_ns;
}

bool gct_trace_has(const struct gct_subject *subject, unsigned kind)
{
    const struct gct_event_type *type = gct_reader_event_type(subject->reader, kind);
    return type && type->in_trace;
}

bool gct_trace_is_sgens(const struct gct_subject *subject)
{
    return gct_reader_property(subject->reader, GCT_SGEN_DIALECT_KEY) ||
           gct_sgen_made_by_calls(subject->reader);
}

const char *gct_objects_advice(const struct gct_subject *subject)
{
    if (gct_trace_is_sgens(subject))
        return GCT_HEAVY_ADVICE;
    return gct_is_from_mlpd(subject->reader) ? "`--profile=log:alloc` does"
                                             : "`record --level objects` does";
}

bool gct_trace_has_clock(const struct gct_subject *subject)
{
    return g_strcmp0(gct_reader_property(subject->reader, GCT_CLOCK_KEY), GCT_NO_CLOCK) != 0;
}

enum gct_level gct_trace_first_level(const struct gct_subject *subject)
{
    const char *word = gct_reader_property(subject->reader, "level");
    if (g_strcmp0(word, "gc") == 0)
        return GCT_LEVEL_GC;
    return g_strcmp0(word, "sampled") == 0 ? GCT_LEVEL_SAMPLED : GCT_LEVEL_OBJECTS;
}

struct gct_scan gct_scan_begin(const struct gct_subject *subject, gct_filter *filter)
{
    gct_reader_rewind(subject->reader, filter);
    return (struct gct_scan){.subject = subject, .filter = filter};
}

void gct_scan_end(struct gct_scan *scan)
{
    gct_reader_rewind(scan->subject->reader, NULL);
    gct_filter_free(scan->filter);
    if (scan->subject->progress)
        scan->subject->progress(1);
}

bool gct_scan_refill(struct gct_scan *scan)
{
    const struct gct_subject *subject = scan->subject;
    scan->left = gct_reader_next(subject->reader, &scan->next);
    if (scan->left > 0 && subject->progress)
        subject->progress(gct_reader_progress(subject->reader));
    return scan->left > 0;
}
