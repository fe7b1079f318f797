/* Recognises the events that refer to an object, and puts each into words. */
#include "analyze/life/mentions.h"

#include <inttypes.h>

#define NO_FIELD (-1)

/* By kind: which field has the object, and which the slot that holds it. */
static const struct phrase {
    int8_t object;
    int8_t slot;
    const char *words;
} phrases[GCT_FIRST_FOREIGN_KIND] = {
    [GCT_EV_pin] = {0, NO_FIELD, "pinned"},
    [GCT_EV_mark] = {0, NO_FIELD, "marked"},
    [GCT_EV_cement] = {0, NO_FIELD, "cemented: pinned from now on, for its many old referrers"},
    [GCT_EV_cement_stage] = {0, NO_FIELD, "to be pinned again, as it is cemented"},
    [GCT_EV_wbarrier] = {1, 0, "stored into slot"},
    [GCT_EV_global_remset] = {1, 0, "still young, so remembered in slot"},
    [GCT_EV_mod_union_remset] = {2, 1, "put off until the final pause, in slot"},
    [GCT_EV_scan_process_reference] = {2, 1, "reached through slot"},
    [GCT_EV_scan_root] = {1, 0, "reached through root"},
    [GCT_EV_dislink_update_staged] = {1, 0, "queued for weak link"},
    [GCT_EV_dislink_process_staged] = {1, 0, "given to weak link"},
    [GCT_EV_finalizer_register] = {0, NO_FIELD, "given a finalizer"},
    [GCT_EV_finalizer_queue] = {0, NO_FIELD, "unreachable, and kept for its finalizer"},
    [GCT_EV_finalizer_begin] = {0, NO_FIELD, "its finalizer began"},
    [GCT_EV_finalizer_end] = {0, NO_FIELD, "its finalizer ended"},
    [GCT_EV_snapshot_object] = {0, NO_FIELD, "alive in a snapshot"},
    [GCT_EV_snapshot_root] = {1, 0, "held in a snapshot by root"},
    [GCT_EV_exception_throw] = {0, NO_FIELD, "thrown"},
    [GCT_EV_exception_clause] = {3, NO_FIELD, "given to a handler"},
    [GCT_EV_monitor_contended] = {0, NO_FIELD, "a thread had to wait for its lock"},
    [GCT_EV_monitor_acquired] = {0, NO_FIELD, "the waiting thread got its lock"},
    [GCT_EV_monitor_failed] = {0, NO_FIELD, "the waiting thread gave up"},
};

void gct_mentions_init(struct gct_mentions *mentions, const gct_reader *reader)
{
    *mentions = (struct gct_mentions){.reader = reader,
                                      .links = g_hash_table_new(NULL, NULL),
                                      .handles = g_hash_table_new(NULL, NULL),
                                      .what = g_string_new(NULL)};
}

void gct_mentions_clear(struct gct_mentions *mentions)
{
    g_hash_table_unref(mentions->links);
    g_hash_table_unref(mentions->handles);
    g_string_free(mentions->what, TRUE);
}

static bool is_object(const struct gct_mentions *mentions, uint64_t address)
{
    return address == mentions->object.start || address == mentions->old_address;
}

static bool say(struct gct_mentions *mentions, const char *words)
{
    g_string_assign(mentions->what, words);
    return true;
}

static bool say_with_slot(struct gct_mentions *mentions, struct gct_episode *episode,
                          const char *words, uint64_t slot)
{
    episode->slot = slot;
    g_string_printf(mentions->what, "%s 0x%" PRIx64, words, slot);
    return true;
}

/* An event that clears a link, or points it elsewhere, does not name what it had. */
static bool describe_link(struct gct_mentions *mentions, struct gct_episode *episode)
{
    const struct gct_event *event = episode->event;
    uint64_t link = event->as.dislink_remove.link;
    bool is_update = event->kind == GCT_EV_dislink_update;
    bool has_object = event->kind != GCT_EV_dislink_remove && event->as.dislink_add.obj != 0 &&
                      (is_update && mentions->may_be_compacting
                           ? g_hash_table_contains(mentions->links, GCT_KEY(link))
                           : is_object(mentions, event->as.dislink_add.obj));
    if (has_object) {
        g_hash_table_add(mentions->links, GCT_KEY(link));
        return say_with_slot(mentions, episode,
                             is_update ? "followed by weak link" : "given to weak link", link);
    }
    return g_hash_table_remove(mentions->links, GCT_KEY(link)) &&
           say_with_slot(mentions, episode, "let go by weak link", link);
}

static bool describe_handle(struct gct_mentions *mentions, struct gct_episode *episode)
{
    static const char *const kinds[] = {"weak", "weak", "normal", "pinning"};
    const struct gct_handle_created_fields *fields = &episode->event->as.handle_created;
    bool is_made = episode->event->kind == GCT_EV_handle_created;
    if (is_made && is_object(mentions, fields->obj))
        g_hash_table_add(mentions->handles, GCT_KEY(fields->handle));
    else if (is_made || !g_hash_table_remove(mentions->handles, GCT_KEY(fields->handle)))
        return false;
    g_string_printf(mentions->what, "%s %s handle 0x%" PRIx64, is_made ? "given to" : "let go by",
                    fields->handle_kind < G_N_ELEMENTS(kinds) ? kinds[fields->handle_kind] : "a",
                    fields->handle);
    return true;
}

static bool describe_foreign(struct gct_mentions *mentions, const struct gct_event *event)
{
    const struct gct_event_type *type = gct_reader_event_type(mentions->reader, event->kind);
    for (unsigned i = 0; i < type->field_count; i++) {
        if (type->fields[i].type == GCT_FIELD_ADDR &&
            event->as.values[i].u == mentions->object.start) {
            g_string_printf(mentions->what, "named as `%s`", type->fields[i].name);
            return true;
        }
    }
    return false;
}

static bool describe_by_phrase(struct gct_mentions *mentions, struct gct_episode *episode)
{
    const struct gct_event *event = episode->event;
    if (event->kind >= GCT_FIRST_FOREIGN_KIND)
        return describe_foreign(mentions, event);
    const struct phrase *phrase = &phrases[event->kind];
    if (!phrase->words || !is_object(mentions, event->as.values[phrase->object].u))
        return false;
    return phrase->slot == NO_FIELD
               ? say(mentions, phrase->words)
               : say_with_slot(mentions, episode, phrase->words, event->as.values[phrase->slot].u);
}

static bool describe(struct gct_mentions *mentions, struct gct_episode *episode)
{
    const __typeof__(episode->event->as) *as = &episode->event->as;
    switch (episode->event->kind) {
    case GCT_EV_pin_stage:
        return gct_extent_has(mentions->object, as->pin_stage.addr) &&
               say_with_slot(mentions, episode, "pointed into by the word at",
                             as->pin_stage.addr_ptr);
    case GCT_EV_ptr_update: /* before the move or after it */
        return as->ptr_update.old_value == mentions->old_address &&
               (mentions->old_address == mentions->object.start ||
                as->ptr_update.new_value == mentions->object.start) &&
               say_with_slot(mentions, episode, "its new address written to slot",
                             as->ptr_update.ptr);
    case GCT_EV_missing_remset:
        return is_object(mentions, as->missing_remset.value) &&
               say_with_slot(mentions, episode, "found unremembered in slot",
                             as->missing_remset.obj + (uint64_t)as->missing_remset.offset);
    case GCT_EV_snapshot_reference:
        return is_object(mentions, as->snapshot_reference.value) &&
               say_with_slot(mentions, episode, "held in a snapshot by slot",
                             as->snapshot_reference.obj + as->snapshot_reference.offset);
    case GCT_EV_ephemeron_ref:
        return (is_object(mentions, as->ephemeron_ref.key) &&
                say_with_slot(mentions, episode, "a key of ephemeron table",
                              as->ephemeron_ref.list)) ||
               (is_object(mentions, as->ephemeron_ref.value) &&
                say_with_slot(mentions, episode, "a value of ephemeron table",
                              as->ephemeron_ref.list));
    case GCT_EV_dislink_add:
    case GCT_EV_dislink_update:
    case GCT_EV_dislink_remove:
        return describe_link(mentions, episode);
    case GCT_EV_handle_created:
    case GCT_EV_handle_freed:
        return describe_handle(mentions, episode);
    default:
        return describe_by_phrase(mentions, episode);
    }
}

bool gct_describe_mention(struct gct_mentions *mentions, struct gct_episode *episode)
{
    bool is_mention = describe(mentions, episode);
    episode->what = mentions->what->str;
    return is_mention;
}
