/* Puts the events of an object's life into words. The subject of a phrase is the object, unless the
 * phrase names another. */
#include "report/life_history.h"

#include "report/replay.h"

#include <inttypes.h>

/* The phrases for GCT_LIFE_MENTIONED. If one ends in a space, the address of the slot follows. */
static const char *const mentions[GCT_FIRST_FOREIGN_KIND] = {
    [GCT_EV_pin] = "pinned",
    [GCT_EV_pin_stage] = "pointed into by the word at ",
    [GCT_EV_mark] = "marked",
    [GCT_EV_cement] = "cemented: it stays pinned, because many old objects refer to it",
    [GCT_EV_cement_stage] = "to be pinned again, because it is cemented",
    [GCT_EV_wbarrier] = "stored into slot ",
    [GCT_EV_global_remset] = "still young, so remembered in slot ",
    [GCT_EV_mod_union_remset] = "left for the final pause to reach through slot ",
    [GCT_EV_missing_remset] = "missing from the remembered set, in slot ",
    [GCT_EV_scan_process_reference] = "reached through slot ",
    [GCT_EV_scan_root] = "reached through root ",
    [GCT_EV_ptr_update] = "its new address was written to slot ",
    [GCT_EV_dislink_update_staged] = "queued to be stored into weak link ",
    [GCT_EV_dislink_process_staged] = "given to weak link ",
    [GCT_EV_finalizer_register] = "given a finalizer",
    [GCT_EV_finalizer_queue] = "unreachable, and kept for its finalizer",
    [GCT_EV_finalizer_begin] = "its finalizer began",
    [GCT_EV_finalizer_end] = "its finalizer ended",
    [GCT_EV_snapshot_object] = "alive in a snapshot",
    [GCT_EV_snapshot_root] = "held in a snapshot by root ",
    [GCT_EV_snapshot_reference] = "held in a snapshot by slot ",
    [GCT_EV_store] = "stored into slot ",
    [GCT_EV_walk_reference] = "reached by the walk through slot ",
    [GCT_EV_use] = "used",
    [GCT_EV_immortal] = "made immortal: from here on it lives without being marked",
    [GCT_EV_resurrect] = "resurrected: it is alive again",
    [GCT_EV_collection_abort] =
        "the collection was abandoned, so having survived it counts for nothing",
    [GCT_EV_heap_destroy] = "still there when the whole heap began to be destroyed",
    [GCT_EV_exception_throw] = "thrown",
    [GCT_EV_exception_clause] = "passed to an exception handler",
    [GCT_EV_monitor_contended] = "a thread had to wait for its lock",
    [GCT_EV_monitor_acquired] = "the waiting thread got its lock",
    [GCT_EV_monitor_failed] = "the waiting thread gave up",
};

/* The phrases for the other actions that have no detail but a slot. */
static const char *const actions[] = {
    [GCT_LIFE_UNREACHABLE] = "dead: tracing ended without reaching it",
    [GCT_LIFE_MAYBE_FREED] = "freed, unless this free really came just before the object arrived",
    [GCT_LIFE_AGED] = "old from here on, because it survived this collection",
    [GCT_LIFE_OVERWRITTEN] = "overwritten in slot ",
    [GCT_LIFE_WALKED_FROM_ROOT] = "reached by the walk through root ",
    [GCT_LIFE_WALKED_WEAKLY] = "seen by the walk in weak slot ",
    [GCT_LIFE_EPHEMERON_KEY] = "a key of ephemeron table ",
    [GCT_LIFE_EPHEMERON_VALUE] = "a value of ephemeron table ",
    [GCT_LIFE_LINK_SET] = "given to weak link ",
    [GCT_LIFE_LINK_UPDATED] = "followed by weak link ",
    [GCT_LIFE_LINK_RELEASED] = "released by weak link ",
};

static const char *const endings[] = {
    [GCT_WAS_FREED] = "freed",
    [GCT_WAS_UNLOADED] = "destroyed, because its domain was unloaded or the program ended",
    [GCT_WAS_REPLACED] = "its memory was given to another object",
    [GCT_MISSING_FROM_SNAPSHOT] = "unreachable: it is not in this snapshot",
    [GCT_LOST_IN_GAP] = "events are missing here, so it cannot be followed further",
};

static char *describe_handle(const struct gct_life_event *event)
{
    static const char *const kinds[] = {"weak", "weak", "normal", "pinning"};
    return g_strdup_printf("%s %s handle 0x%" PRIx64,
                           event->action == GCT_LIFE_HANDLE_CREATED ? "given to" : "released by",
                           event->handle.kind < G_N_ELEMENTS(kinds) ? kinds[event->handle.kind]
                                                                    : "a",
                           event->handle.id);
}

static char *describe_with_slot(const struct gct_context *context,
                                const struct gct_life_event *event, const char *phrase)
{
    if (!g_str_has_suffix(phrase, " "))
        return g_strdup(phrase);
    GString *text = g_string_new(phrase);
    if (event->slot)
        g_string_append_printf(text, "0x%" PRIx64, event->slot);
    else
        g_string_append(text, "(not logged)");
    const char *type =
        gct_names_find(context->names, GCT_NAMES_TYPE, event->holder_vtable, event->entry).text;
    if (event->holder && !(event->kind == GCT_EV_ephemeron_ref && event->holder == event->slot))
        g_string_append_printf(text, " of %s 0x%" PRIx64, type ? type : "object", event->holder);
    return g_string_free(text, FALSE);
}

static const char *describe_end(const struct gct_life_event *event)
{
    if (event->departure == GCT_WAS_UNLOADED && event->kind != GCT_EV_cleanup)
        return "freed with the whole heap";
    if (event->departure == GCT_WAS_FREED && event->kind == GCT_EV_empty_space)
        return "freed when its space was emptied";
    if (event->departure == GCT_WAS_FREED && gct_roles[event->kind] == GCT_EVENT_ROLE_ALLOCATION)
        return "freed by the allocation of another object in its memory";
    return endings[event->departure];
}

static const char *describe_use_after_free(unsigned kind)
{
    if (kind == GCT_EV_free)
        return "freed again";
    return kind == GCT_EV_use ? "used after it was freed"
                              : "its finalizer began after it was freed";
}

/* Returns the phrase for one event, which the caller frees. */
static char *describe(const struct gct_context *context, const struct gct_life_event *event)
{
    switch (event->action) {
    case GCT_LIFE_ALLOCATED:
        return g_strdup_printf("allocated at 0x%" PRIx64, event->address);
    case GCT_LIFE_DISCOVERED:
        if (event->kind == GCT_EV_immortal)
            return g_strdup_printf("declared immortal at 0x%" PRIx64 ", without an allocation",
                                   event->address);
        return g_strdup_printf("first seen at 0x%" PRIx64 "; its allocation is not in the trace",
                               event->address);
    case GCT_LIFE_COPIED_FROM_NOTHING:
        return g_strdup_printf("made at 0x%" PRIx64 " as a copy of 0x%" PRIx64
                               ", which held no live object",
                               event->copy.to, event->copy.from);
    case GCT_LIFE_MOVED:
        if (event->size != 0)
            return g_strdup_printf("moved to 0x%" PRIx64 " and resized to %" PRIu64 " bytes",
                                   event->address, event->size);
        return g_strdup_printf("moved to 0x%" PRIx64, event->address);
    case GCT_LIFE_RESIZED:
        return g_strdup_printf("resized in place to %" PRIu64 " bytes", event->size);
    case GCT_LIFE_COPIED_AGAIN:
        return g_strdup_printf("copied a second time, from 0x%" PRIx64 " to 0x%" PRIx64,
                               event->copy.from, event->copy.to);
    case GCT_LIFE_ENDED:
        return g_strdup(describe_end(event));
    case GCT_LIFE_MAYBE_FREED:
        return g_strdup(
            event->kind == GCT_EV_empty_space
                ? "freed with its space, unless it survived in a way that the trace does not show"
                : actions[event->action]);
    case GCT_LIFE_PROMOTED:
        return g_strdup_printf("promoted to generation %" PRId64, event->generation);
    case GCT_LIFE_AFTER_FREE:
        return g_strdup(describe_use_after_free(event->kind));
    case GCT_LIFE_HANDLE_CREATED:
    case GCT_LIFE_HANDLE_FREED:
        return describe_handle(event);
    case GCT_LIFE_NAMED_BY_FIELD:
        return g_strdup_printf(
            "named by the field `%s`",
            gct_reader_event_type(context->reader, event->kind)->fields[event->field].name);
    case GCT_LIFE_MENTIONED:
        return describe_with_slot(context, event, mentions[event->kind]);
    default:
        return describe_with_slot(context, event, actions[event->action]);
    }
}

char *gct_describe_history_row(const struct gct_context *context, const gct_life *life,
                               const struct gct_history_row *row)
{
    g_autofree char *first = describe(context, &row->first);
    if (!row->last)
        return g_steal_pointer(&first);
    g_autofree char *last = describe(context, row->last);
    g_autofree char *position = gct_name_position(&life->guarantees, row->last->position);
    GString *text = g_string_new(first);
    g_string_append_printf(text, "; %" PRIu64 " more up to %" PRIu64, row->repeats,
                           row->last->entry);
    if (position)
        g_string_append_printf(text, " (%s)", position);
    if (!g_str_equal(first, last))
        g_string_append_printf(text, ", the last time %s", last);
    return g_string_free(text, FALSE);
}
