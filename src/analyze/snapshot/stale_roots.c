#include "analyze/snapshot/stale_roots.h"

#include "format/mlpd/mlpd.h"

#define FRESH_SINCE_VERSION 14

bool gct_roots_may_be_stale(const struct gct_subject *subject)
{
    const char *version = gct_reader_property(subject->reader, GCT_MLPD_VERSION_KEY);
    return version && g_ascii_strtoull(version, NULL, 10) < FRESH_SINCE_VERSION;
}

void gct_follow_moves(const struct gct_subject *subject, const struct gct_snapshot *snapshot,
                      GArray *addresses)
{
    /* Each address that one of these objects has had, and where it went from there. */
    struct gct_numbering places = gct_numbering_new();
    g_autoptr(GArray) moved_to = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    for (guint i = 0; i < addresses->len; i++)
        gct_number(&places, g_array_index(addresses, uint64_t, i));

    static const enum gct_kind kinds[] = {GCT_EV_copy, GCT_EV_world_stopping};
    gct_filter *filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds));
    gct_filter_set_entries(filter, snapshot->pause_entry, UINT64_MAX);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL;
         (event = gct_scan_next(&scan)) && event->kind == GCT_EV_copy;) {
        uint32_t place = gct_numbering_find(&places, event->as.copy.from);
        /* An address that is taken again is left alone, which also rules out circles. */
        if (place == GCT_NONE || gct_numbering_find(&places, event->as.copy.to) != GCT_NONE)
            continue;
        gct_numbering_add(&places, event->as.copy.to);
        g_array_set_size(moved_to, places.count);
        g_array_index(moved_to, uint64_t, place) = event->as.copy.to;
    }
    gct_scan_end(&scan);

    g_array_set_size(moved_to, places.count);
    for (guint i = 0; i < addresses->len; i++) {
        uint64_t *address = &g_array_index(addresses, uint64_t, i);
        for (uint64_t next = *address; next != 0;
             next = g_array_index(moved_to, uint64_t, gct_numbering_find(&places, next)))
            *address = next;
    }
    gct_numbering_clear(&places);
}

enum mark { UNMARKED, SWEPT, HELD };

/* Raises the marks of all that the object leads to. Returns whether its own was lower. */
static bool flood(const gct_graph *graph, uint32_t object, enum mark mark, uint8_t *marks,
                  uint32_t *stack)
{
    if (marks[object] >= mark)
        return false;
    marks[object] = (uint8_t)mark;
    stack[0] = object;
    for (size_t height = 1; height > 0;) {
        uint32_t from = stack[--height];
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            if (marks[graph->targets[i]] < mark) {
                marks[graph->targets[i]] = (uint8_t)mark;
                stack[height++] = graph->targets[i];
            }
        }
    }
    return true;
}

uint32_t gct_guess_roots(gct_graph *graph)
{
    g_autofree uint8_t *marks = GCT_NEW_ARRAY0(uint8_t, graph->count);
    g_autofree uint32_t *stack = GCT_NEW_ARRAY(uint32_t, graph->count);
    guint known = graph->roots->len;
    for (guint i = 0; i < known; i++)
        if (gct_root_at(graph, i)->hold != GCT_HOLD_WEAK)
            flood(graph, gct_root_at(graph, i)->object, HELD, marks, stack);
    /* No start of a sweep leads to a later one, so going backwards leaves only the tops. */
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t object = 0; object < graph->count; object++)
        if (flood(graph, object, SWEPT, marks, stack))
            g_array_append_val(starts, object);
    struct gct_root root = gct_legend_guessed_root(graph->legend);
    for (guint i = starts->len; i-- > 0;) {
        root.object = g_array_index(starts, uint32_t, i);
        if (flood(graph, root.object, HELD, marks, stack))
            g_array_append_val(graph->roots, root);
    }
    return graph->roots->len - known;
}
