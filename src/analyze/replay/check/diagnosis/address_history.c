/* Reads the allocations, moves and frees at the addresses of the findings, in one replay that
 * watches only those. It takes a model, because `empty_space` does not say which objects it frees.
 */
#include "analyze/replay/check/diagnosis/address_history.h"

#include "analyze/replay/model/replay.h"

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
    } else if (event->kind == GCT_EV_empty || event->kind == GCT_EV_free) {
        history->freed_again_at = event->entry;
    }
}

static bool is_in_period(const struct gct_finding *finding, const struct gct_event *event)
{
    return (event->entry < finding->entry) == (finding->history.lookup == GCT_LOOK_BACK);
}

static void note_event(struct gct_finding *finding, const struct gct_event *event)
{
    uint64_t address = finding->address;
    struct gct_address_history *history = &finding->history;
    bool is_before = event->entry < finding->entry;
    if (!is_in_period(finding, event))
        return;
    const struct gct_copy_fields *copy = &event->as.copy;
    bool is_copy = event->kind == GCT_EV_copy;
    if (event->kind == GCT_EV_empty) {
        if (gct_range_contains(gct_range_of(event->as.empty.start, event->as.empty.size), address))
            note_free(history, event);
    } else if (event->kind == GCT_EV_cleanup || event->kind == GCT_EV_free) {
        if (event->as.values[0].u == address)
            note_free(history, event);
    } else if (event->kind == GCT_EV_heap_destroy) {
        history->was_destroyed |= history->freed_at == GCT_NO_ENTRY;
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

static void inspect(void *user_data, const struct gct_step *step)
{
    const GPtrArray *findings = user_data;
    enum gct_event_role role = step->role;
    unsigned kind = step->event->kind;
    if (role != GCT_EVENT_ROLE_ALLOCATION && role != GCT_EVENT_ROLE_MOVE &&
        role != GCT_EVENT_ROLE_UNLOAD && role != GCT_EVENT_ROLE_FREE &&
        !(role == GCT_EVENT_ROLE_PHASE && kind == GCT_EV_heap_destroy))
        return;
    for (guint i = 0; kind != GCT_EV_empty_space && i < findings->len; i++)
        note_event(findings->pdata[i], step->event);
}

static void note_change(void *user_data, enum gct_change change, const struct gct_object *object,
                        const struct gct_step *step)
{
    const GPtrArray *findings = user_data;
    if (change != GCT_REMOVED || step->role != GCT_EVENT_ROLE_FREE ||
        step->event->kind != GCT_EV_empty_space)
        return;
    for (guint i = 0; i < findings->len; i++) {
        struct gct_finding *finding = findings->pdata[i];
        if (finding->address == object->extent.start && is_in_period(finding, step->event))
            note_free(&finding->history, step->event);
    }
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

void gct_look_up_histories(const struct gct_context *context,
                           const struct gct_guarantees *guarantees, const GPtrArray *findings)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GPtrArray) wanting = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        struct gct_finding *finding = findings->pdata[i];
        if (finding->wanted_lookup != GCT_NO_LOOKUP && !finding->cause) {
            finding->history = empty_history(finding->wanted_lookup);
            g_ptr_array_add(wanting, finding);
            g_array_append_val(addresses, finding->address);
        }
    }
    if (wanting->len == 0)
        return;
    struct gct_replay replay = {
        .model = {guarantees, .changed = note_change, .user_data = wanting},
        .inspect = inspect,
        .watch = {.addresses = gct_sort_addresses(addresses)},
    };
    gct_replay_run(&replay, context, gct_replay_filter(&context->scope));
    for (guint i = 0; i < wanting->len; i++)
        add_earlier_object(wanting->pdata[i]);
}
