/* Knows, for each kind of event, how it can refer to an object. */
#include "analyze/replay/life/mentions.h"

#define NO_FIELD (-1)

/* For the kinds that need no special treatment: the index of the field that has the object, and of
 * the one that has the slot. */
static const struct fields {
    bool is_mention;
    int8_t object;
    int8_t slot;
} fields_by_kind[GCT_FIRST_FOREIGN_KIND] = {
    [GCT_EV_pin] = {true, 0, NO_FIELD},
    [GCT_EV_mark] = {true, 0, NO_FIELD},
    [GCT_EV_cement] = {true, 0, NO_FIELD},
    [GCT_EV_cement_stage] = {true, 0, NO_FIELD},
    [GCT_EV_wbarrier] = {true, 1, 0},
    [GCT_EV_global_remset] = {true, 1, 0},
    [GCT_EV_mod_union_remset] = {true, 2, 1},
    [GCT_EV_scan_root] = {true, 1, 0},
    [GCT_EV_dislink_update_staged] = {true, 1, 0},
    [GCT_EV_dislink_process_staged] = {true, 1, 0},
    [GCT_EV_finalizer_register] = {true, 0, NO_FIELD},
    [GCT_EV_finalizer_queue] = {true, 0, NO_FIELD},
    [GCT_EV_finalizer_begin] = {true, 0, NO_FIELD},
    [GCT_EV_finalizer_end] = {true, 0, NO_FIELD},
    [GCT_EV_snapshot_object] = {true, 0, NO_FIELD},
    [GCT_EV_snapshot_root] = {true, 1, 0},
    [GCT_EV_immortal] = {true, 0, NO_FIELD},
    [GCT_EV_resurrect] = {true, 0, NO_FIELD},
    [GCT_EV_use] = {true, 0, NO_FIELD},
    [GCT_EV_exception_throw] = {true, 0, NO_FIELD},
    [GCT_EV_exception_clause] = {true, 3, NO_FIELD},
    [GCT_EV_monitor_contended] = {true, 0, NO_FIELD},
    [GCT_EV_monitor_acquired] = {true, 0, NO_FIELD},
    [GCT_EV_monitor_failed] = {true, 0, NO_FIELD},
};

void gct_mentions_init(struct gct_mentions *mentions, const gct_reader *reader,
                       struct gct_address_range object)
{
    *mentions = (struct gct_mentions){.reader = reader,
                                      .object = object,
                                      .old_address = object.start,
                                      .links = g_hash_table_new(NULL, NULL),
                                      .handles = g_hash_table_new(NULL, NULL)};
}

void gct_mentions_clear(struct gct_mentions *mentions)
{
    g_hash_table_unref(mentions->links);
    g_hash_table_unref(mentions->handles);
}

static bool is_object(const struct gct_mentions *mentions, uint64_t address)
{
    return address == mentions->object.start || address == mentions->old_address;
}

/* An event that clears a link, or points it elsewhere, does not name the object that the link had.
 * That is why the links of the object are remembered. */
static bool recognise_link(struct gct_mentions *mentions, const struct gct_event *event,
                           struct gct_life_event *mention)
{
    uint64_t link = mention->slot = event->as.dislink_remove.link;
    bool is_update = event->kind == GCT_EV_dislink_update;
    bool has_object = event->kind != GCT_EV_dislink_remove && event->as.dislink_add.obj != 0 &&
                      (is_update && mentions->may_be_compacting
                           ? g_hash_table_contains(mentions->links, GCT_KEY(link))
                           : is_object(mentions, event->as.dislink_add.obj));
    if (!has_object) {
        mention->action = GCT_LIFE_LINK_RELEASED;
        return g_hash_table_remove(mentions->links, GCT_KEY(link));
    }
    mention->action = is_update ? GCT_LIFE_LINK_UPDATED : GCT_LIFE_LINK_SET;
    g_hash_table_add(mentions->links, GCT_KEY(link));
    return true;
}

static bool recognise_handle(struct gct_mentions *mentions, const struct gct_event *event,
                             struct gct_life_event *mention)
{
    const struct gct_handle_created_fields *fields = &event->as.handle_created;
    mention->handle.id = fields->handle;
    mention->handle.kind = fields->handle_kind;
    if (event->kind == GCT_EV_handle_freed) {
        mention->action = GCT_LIFE_HANDLE_FREED;
        return g_hash_table_remove(mentions->handles, GCT_KEY(fields->handle));
    }
    if (!is_object(mentions, fields->obj))
        return false;
    mention->action = GCT_LIFE_HANDLE_CREATED;
    g_hash_table_add(mentions->handles, GCT_KEY(fields->handle));
    return true;
}

static bool recognise_foreign(const struct gct_mentions *mentions, const struct gct_event *event,
                              struct gct_life_event *mention)
{
    const struct gct_event_type *type = gct_reader_event_type(mentions->reader, event->kind);
    for (unsigned i = 0; i < type->field_count; i++) {
        if (type->fields[i].type == GCT_FIELD_ADDR &&
            event->as.values[i].u == mentions->object.start) {
            mention->action = GCT_LIFE_NAMED_BY_FIELD;
            mention->field = i;
            return true;
        }
    }
    return false;
}

static bool recognise_by_fields(const struct gct_mentions *mentions, const struct gct_event *event,
                                struct gct_life_event *mention)
{
    const struct fields *fields = &fields_by_kind[event->kind];
    if (!fields->is_mention || !is_object(mentions, event->as.values[fields->object].u))
        return false;
    if (fields->slot != NO_FIELD)
        mention->slot = event->as.values[fields->slot].u;
    return true;
}

bool gct_recognise_mention(struct gct_mentions *mentions, const struct gct_event *event,
                           struct gct_life_event *mention)
{
    const __typeof__(event->as) *as = &event->as;
    *mention = gct_life_event_of(event, GCT_LIFE_MENTIONED, mentions->object.start);
    switch (event->kind) {
    case GCT_EV_pin_stage:
        mention->slot = as->pin_stage.addr_ptr;
        return gct_range_contains(mentions->object, as->pin_stage.addr);
    case GCT_EV_ptr_update: /* a collector may update a slot before the move or after it */
        mention->slot = as->ptr_update.ptr;
        return as->ptr_update.old_value == mentions->old_address &&
               (mentions->old_address == mentions->object.start ||
                as->ptr_update.new_value == mentions->object.start);
    case GCT_EV_scan_process_reference:
        mention->slot = as->scan_process_reference.ptr;
        mention->holder = as->scan_process_reference.obj;
        return is_object(mentions, as->scan_process_reference.value);
    case GCT_EV_store:
        mention->slot = as->store.ptr;
        mention->holder = as->store.obj;
        if (!is_object(mentions, as->store.value))
            mention->action = GCT_LIFE_OVERWRITTEN;
        return is_object(mentions, as->store.value) || is_object(mentions, as->store.old_value);
    case GCT_EV_walk_reference:
        mention->slot = as->walk_reference.ptr;
        mention->holder = as->walk_reference.obj;
        if (as->walk_reference.weak)
            mention->action = GCT_LIFE_WALKED_WEAKLY;
        else if (as->walk_reference.obj == 0)
            mention->action = GCT_LIFE_WALKED_FROM_ROOT;
        return is_object(mentions, as->walk_reference.value);
    case GCT_EV_promote:
        mention->action = GCT_LIFE_PROMOTED;
        mention->generation = as->promote.generation;
        return is_object(mentions, as->promote.obj);
    case GCT_EV_missing_remset:
        mention->slot = as->missing_remset.obj + (uint64_t)as->missing_remset.offset;
        return is_object(mentions, as->missing_remset.value);
    case GCT_EV_snapshot_reference:
        mention->slot = as->snapshot_reference.obj + as->snapshot_reference.offset;
        return is_object(mentions, as->snapshot_reference.value);
    case GCT_EV_ephemeron_ref:
        mention->slot = as->ephemeron_ref.list;
        mention->action = is_object(mentions, as->ephemeron_ref.key) ? GCT_LIFE_EPHEMERON_KEY
                                                                     : GCT_LIFE_EPHEMERON_VALUE;
        return is_object(mentions, as->ephemeron_ref.key) ||
               is_object(mentions, as->ephemeron_ref.value);
    case GCT_EV_dislink_add:
    case GCT_EV_dislink_update:
    case GCT_EV_dislink_remove:
        return recognise_link(mentions, event, mention);
    case GCT_EV_handle_created:
    case GCT_EV_handle_freed:
        return recognise_handle(mentions, event, mention);
    default:
        return event->kind < GCT_FIRST_FOREIGN_KIND ? recognise_by_fields(mentions, event, mention)
                                                    : recognise_foreign(mentions, event, mention);
    }
}
