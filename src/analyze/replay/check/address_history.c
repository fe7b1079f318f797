/* Reads the allocations, moves and frees at the addresses of the findings, in one pass. */
#include "analyze/replay/check/address_history.h"

static struct gct_address_history empty_history(enum gct_lookup lookup)
{
    return (struct gct_address_history){.lookup = lookup,
                                        .arrived_at = GCT_NO_ENTRY,
                                        .moved_at = GCT_NO_ENTRY,
                                        .freed_at = GCT_NO_ENTRY,
                                        .freed_again_at = GCT_NO_ENTRY};
}

static void note_free(struct gct_address_history *history, const struct gct_event *event)
{
    if (history->freed_at == GCT_NO_ENTRY) {
        history->freed_at = event->entry;
        history->was_unloaded = event->kind == GCT_EV_cleanup;
    } else if (event->kind == GCT_EV_empty) {
        history->freed_again_at = event->entry;
    }
}

static void note_event(struct gct_finding *finding, const struct gct_event *event)
{
    uint64_t address = finding->address;
    struct gct_address_history *history = &finding->history;
    bool is_before = event->entry < finding->entry;
    if (is_before != (history->lookup == GCT_LOOK_BACK))
        return;
    const struct gct_copy_fields *copy = &event->as.copy;
    bool is_copy = event->kind == GCT_EV_copy;
    if (event->kind == GCT_EV_empty) {
        if (gct_range_contains(gct_range_of(event->as.empty.start, event->as.empty.size), address))
            note_free(history, event);
    } else if (event->kind == GCT_EV_cleanup) {
        if (event->as.cleanup.ptr == address)
            note_free(history, event);
    } else if (is_before && (is_copy ? copy->to : event->as.alloc.obj) == address) {
        *history = empty_history(GCT_LOOK_BACK);
        history->arrived_at = event->entry;
        history->vtable = is_copy ? copy->vtable : event->as.alloc.vtable;
    } else if (is_copy && copy->from == address && history->moved_at == GCT_NO_ENTRY &&
               history->freed_at == GCT_NO_ENTRY) {
        history->moved_at = event->entry;
        history->moved_to = copy->to;
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    const GPtrArray *findings = state;
    for (const struct gct_event *event = events; event < events + count; event++)
        for (guint i = 0; i < findings->len; i++)
            note_event(findings->pdata[i], event);
    return true;
}

static void add_evidence(struct gct_finding *finding, uint64_t entry)
{
    struct gct_evidence *evidence = &finding->evidence;
    if (entry < finding->entry && evidence->count < G_N_ELEMENTS(evidence->entries))
        evidence->entries[evidence->count++] = entry;
}

/* Adds what a look back has found to the finding's type and evidence. */
static void add_earlier_object(struct gct_finding *finding)
{
    const struct gct_address_history *history = &finding->history;
    if (history->lookup != GCT_LOOK_BACK)
        return;
    finding->vtable = finding->vtable ? finding->vtable : history->vtable;
    if (history->moved_at != GCT_NO_ENTRY) {
        add_evidence(finding, history->moved_at);
    } else if (history->arrived_at != GCT_NO_ENTRY && history->freed_at != GCT_NO_ENTRY) {
        add_evidence(finding, history->arrived_at);
        add_evidence(finding, history->freed_at);
        add_evidence(finding, history->freed_again_at);
    }
}

void gct_look_up_histories(const struct gct_context *context, const GPtrArray *findings)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded,
                                          GCT_EV_copy,  GCT_EV_empty,        GCT_EV_cleanup};
    g_autoptr(GPtrArray) wanting = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        struct gct_finding *finding = findings->pdata[i];
        if (finding->wanted_lookup != GCT_NO_LOOKUP && !finding->cause) {
            finding->history = empty_history(finding->wanted_lookup);
            g_ptr_array_add(wanting, finding);
        }
    }
    if (wanting->len == 0)
        return;
    gct_filter *filter = gct_scope_filter(&context->scope);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    for (guint i = 0; i < wanting->len; i++)
        gct_filter_add_address(filter, ((const struct gct_finding *)wanting->pdata[i])->address);
    gct_run_pass(context,
                 (struct gct_consumer){.filter = filter, .consume = consume, .state = wanting});
    for (guint i = 0; i < wanting->len; i++)
        add_earlier_object(wanting->pdata[i]);
}
