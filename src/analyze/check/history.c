/* Finds what happened at a finding's address before it, or to its object afterwards. */
#include "analyze/check/findings.h"

#include <inttypes.h>

#define NEVER UINT64_MAX

struct inquiry {
    struct gct_finding *finding;
    uint64_t vtable;
    uint64_t arrived;
    uint64_t moved;
    uint64_t moved_to;
    uint64_t freed;
    bool was_unloaded;
    uint64_t last_freed; /* the address, whatever lay there by then */
};

static void note_event(struct inquiry *inquiry, const struct gct_event *event)
{
    const struct gct_finding *finding = inquiry->finding;
    bool is_before = event->entry < finding->entry;
    if (is_before != (finding->history == GCT_WHAT_WAS_THERE))
        return;
    const struct gct_copy_fields *copy = &event->as.copy;
    bool is_copy = event->kind == GCT_EV_copy;
    bool is_birth = gct_roles[event->kind] == GCT_ROLE_BIRTH;
    if (event->kind == GCT_EV_empty)
        inquiry->last_freed = event->entry;
    if (is_before && (is_copy || is_birth) &&
        (is_copy ? copy->to : event->as.alloc.obj) == finding->address) {
        *inquiry = (struct inquiry){inquiry->finding,
                                    is_copy ? copy->vtable : event->as.alloc.vtable,
                                    event->entry,
                                    NEVER,
                                    0,
                                    NEVER,
                                    false,
                                    NEVER};
    } else if (inquiry->freed != NEVER || is_birth) {
        return;
    } else if (is_copy && copy->from == finding->address && inquiry->moved == NEVER) {
        inquiry->moved = event->entry;
        inquiry->moved_to = copy->to;
    } else if (event->kind == GCT_EV_empty ||
               (event->kind == GCT_EV_cleanup && event->as.cleanup.ptr == finding->address)) {
        inquiry->freed = event->entry;
        inquiry->was_unloaded = event->kind == GCT_EV_cleanup;
    }
}

static bool is_about(const struct gct_event *event, uint64_t address)
{
    return event->kind != GCT_EV_empty ||
           gct_extent_has(gct_extent_of(event->as.empty.start, event->as.empty.size), address);
}

static void add_evidence(struct gct_finding *finding, uint64_t entry)
{
    struct gct_evidence *evidence = &finding->evidence;
    if (entry < finding->entry && evidence->count < GCT_MAX_EVIDENCE)
        evidence->entries[evidence->count++] = entry;
}

static void conclude(const struct inquiry *inquiry)
{
    struct gct_finding *finding = inquiry->finding;
    GString *text = finding->explanation;
    const char *verb = inquiry->was_unloaded ? "unloaded" : "freed";
    if (finding->history == GCT_WHAT_BECAME_OF_IT) {
        if (inquiry->moved != NEVER)
            g_string_append_printf(text, "; it moved to 0x%" PRIx64 " at %" PRIu64,
                                   inquiry->moved_to, inquiry->moved);
        else if (inquiry->freed != NEVER)
            g_string_append_printf(text, "; %s at %" PRIu64, verb, inquiry->freed);
        return;
    }
    finding->vtable = finding->vtable ? finding->vtable : inquiry->vtable;
    if (inquiry->moved != NEVER) {
        g_string_append_printf(text,
                               "; the last object there moved to 0x%" PRIx64 " at %" PRIu64
                               ", and this reference did not follow",
                               inquiry->moved_to, inquiry->moved);
        add_evidence(finding, inquiry->moved);
    } else if (inquiry->arrived != NEVER && inquiry->freed != NEVER) {
        g_string_append_printf(text,
                               "; the last object there came at %" PRIu64 " and was %s at %" PRIu64,
                               inquiry->arrived, verb, inquiry->freed);
        add_evidence(finding, inquiry->arrived);
        add_evidence(finding, inquiry->freed);
        if (inquiry->last_freed != NEVER && inquiry->last_freed != inquiry->freed) {
            g_string_append_printf(text, "; its memory was last freed at %" PRIu64,
                                   inquiry->last_freed);
            add_evidence(finding, inquiry->last_freed);
        }
    } else if (inquiry->arrived == NEVER) {
        g_string_append(text, "; the trace shows no object that began there");
    }
}

void gct_findings_add_history(struct gct_findings *findings, const struct gct_subject *subject)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded,
                                          GCT_EV_copy,  GCT_EV_empty,        GCT_EV_cleanup};
    g_autoptr(GArray) inquiries = g_array_new(FALSE, FALSE, sizeof(struct inquiry));
    gct_filter *filter = gct_scope_filter(&subject->scope);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_filter_add_kind(filter, kinds[i]);
    for (guint i = 0; i < findings->all->len; i++) {
        struct gct_finding *finding = findings->all->pdata[i];
        if (finding->history == GCT_NO_HISTORY || finding->cause || finding->is_withdrawn)
            continue;
        struct inquiry inquiry = {finding, 0, NEVER, NEVER, 0, NEVER, false, NEVER};
        g_array_append_val(inquiries, inquiry);
        gct_filter_add_address(filter, finding->address);
    }
    if (inquiries->len == 0) {
        gct_filter_free(filter);
        return;
    }
    struct inquiry *all = (void *)inquiries->data;
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));)
        for (guint i = 0; i < inquiries->len; i++)
            if (is_about(event, all[i].finding->address))
                note_event(&all[i], event);
    gct_scan_end(&scan);
    for (guint i = 0; i < inquiries->len; i++)
        conclude(&all[i]);
}
