/* Builds the summary, the tables and the notices of `life`. */
#include "report/life.h"

#include "report/advice.h"
#include "report/life_history.h"
#include "report/life_referrers.h"
#include "report/notice.h"
#include "report/replay.h"

#include <inttypes.h>

#define ADDRESSES_SHOWN 8

static struct gct_cell entry_cell(uint64_t entry)
{
    return entry == GCT_NO_ENTRY ? GCT_NO_CELL : GCT_CELL(ID, u, entry);
}

static struct gct_cell type_cell(const gct_names *names, uint64_t vtable, uint64_t entry)
{
    return gct_text_cell(gct_names_find(names, GCT_NAMES_TYPE, vtable, entry).text);
}

static struct gct_cell address_cell(uint64_t address)
{
    return address ? GCT_CELL(ADDRESS, u, address) : GCT_NO_CELL;
}

static struct gct_cell size_cell(const struct gct_object *object)
{
    return object->flags & GCT_OBJECT_UNSIZED ? GCT_NO_CELL
                                              : GCT_CELL(COUNT, u, object->extent.size);
}

static void add_history(const struct gct_context *context, const gct_life *life,
                        struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"entry", "Entry"},   {"time_ns", NULL},       {"collection", "When"}, {"event", "Event"},
        {"thread", "Thread"}, {"address", NULL},       {"slot", NULL},         {"holder", NULL},
        {"what", "What"},     {"pointed_at_by", NULL},
    };
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Life"},
                                                   columns, G_N_ELEMENTS(columns));
    table->is_whole = table->hides_empty_columns = true;
    for (guint i = 0; i < life->history.rows->len; i++) {
        const struct gct_history_row *row = gct_history_row(&life->history, i);
        const struct gct_life_event *event = &row->first;
        g_autofree char *position = gct_name_position(&life->guarantees, event->position);
        g_autofree char *what = gct_describe_history_row(context, life, row);
        g_autoptr(GArray) suspects = gct_suspects_at(life, row);
        const struct gct_u64_list slots = {suspects ? (const void *)suspects->data : NULL,
                                           suspects ? suspects->len : 0};
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(ID, u, event->entry),
                       context->traits.has_clock ? GCT_CELL(TIME, u, event->time_ns) : GCT_NO_CELL,
                       gct_text_cell(position),
                       gct_text_cell(gct_reader_event_type(context->reader, event->kind)->name),
                       event->thread ? GCT_CELL(ID, u, event->thread) : GCT_NO_CELL,
                       address_cell(event->address),
                       address_cell(event->slot),
                       address_cell(event->holder),
                       gct_text_cell(what),
                       suspects ? GCT_CELL(ADDRESS_LIST, list, &slots) : GCT_NO_CELL,
                   });
    }
}

/* Returns NULL if there is no address. */
static char *list_addresses(const GArray *addresses)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < addresses->len; i++) {
        if (i == ADDRESSES_SHOWN - 1 && i + 1 < addresses->len) {
            g_string_append_printf(text, " -> (%u more)", addresses->len - 1 - i);
            i = addresses->len - 1;
        }
        g_string_append_printf(text, "%s0x%" PRIx64, i ? " -> " : "",
                               g_array_index(addresses, uint64_t, i));
    }
    return g_string_free(text, text->len == 0);
}

/* Says since when the address has been stale, and why. */
static char *describe_staleness(const struct gct_occupant *occupant)
{
    static const char *const reasons[] = {
        [GCT_WAS_FREED] = ", when the object was freed",
        [GCT_WAS_UNLOADED] = ", when the object was unloaded",
        [GCT_WAS_REPLACED] = " at the latest, when its memory was reused",
        [GCT_MISSING_FROM_SNAPSHOT] = " at the latest, when a snapshot lacked it",
    };
    if (occupant->was_resized)
        return g_strdup_printf("since %" PRIu64 ", when the object was resized", occupant->left_at);
    if (occupant->departure == GCT_MOVED_AWAY)
        return g_strdup_printf("since %" PRIu64 ", when the object moved to 0x%" PRIx64,
                               occupant->left_at, occupant->moved_to);
    return g_strdup_printf("since %" PRIu64 "%s", occupant->left_at, reasons[occupant->departure]);
}

static void add_object_facts(const struct gct_context *context, const gct_life *life,
                             struct gct_result *result)
{
    const struct gct_life_summary *summary = &life->summary;
    struct gct_cell type =
        type_cell(context->names, summary->last.vtable, summary->last.arrived_at);
    uint64_t offset = life->chosen ? life->query.address - life->chosen->object.extent.start : 0;
    const struct gct_u64_list addresses = {(const void *)summary->addresses->data,
                                           summary->addresses->len};
    g_autofree char *route = list_addresses(summary->addresses);
    g_autofree char *staleness =
        life->chosen && life->is_stale ? describe_staleness(life->chosen) : NULL;
    gct_result_add_fact(result, "type", "Type", type);
    gct_result_add_fact(result, "vtable", type.type == GCT_CELL_NONE ? "Vtable" : NULL,
                        address_cell(summary->last.vtable));
    gct_result_add_fact(result, "size", "Bytes", size_cell(&summary->last));
    gct_result_add_fact(result, "offset", offset ? "Offset asked for" : NULL,
                        life->chosen ? GCT_CELL(COUNT, u, offset) : GCT_NO_CELL);
    gct_result_add_fact(result, "addresses", NULL, GCT_CELL(ADDRESS_LIST, list, &addresses));
    gct_result_add_fact(result, NULL, "Addresses", gct_text_cell(route));
    gct_result_add_fact(result, "stale", NULL, GCT_CELL(BOOL, u, life->is_stale));
    gct_result_add_fact(result, NULL, "Stale", gct_text_cell(staleness));
}

static void add_lifetime_facts(const struct gct_context *context, const gct_life *life,
                               struct gct_result *result)
{
    static const char *const fates[] = {[GCT_FATE_UNKNOWN] = "unknown",
                                        [GCT_FATE_ALIVE] = "alive",
                                        [GCT_FATE_FREED] = "freed",
                                        [GCT_FATE_UNLOADED] = "unloaded"};
    const struct gct_life_summary *summary = &life->summary;
    struct gct_name thread =
        gct_names_find(context->names, GCT_NAMES_THREAD, summary->thread, summary->allocated_at);
    bool has_ended = summary->departure == GCT_WAS_FREED || summary->departure == GCT_WAS_UNLOADED;
    bool is_gone =
        summary->departure == GCT_WAS_REPLACED || summary->departure == GCT_MISSING_FROM_SNAPSHOT;
    gct_result_add_fact(result, "born", "Allocated", entry_cell(summary->allocated_at));
    /* The site need not be repeated if it is the object's type. */
    gct_result_add_fact(result, "site", life->chosen && life->chosen->later_vtable ? "Site" : NULL,
                        gct_text_cell(life->site));
    gct_result_add_fact(result, "thread", "By thread",
                        summary->thread ? GCT_CELL(ID, u, summary->thread) : GCT_NO_CELL);
    gct_result_add_fact(result, "thread_name", "Thread name", gct_text_cell(thread.text));
    gct_result_add_fact(result, "ended", "Ended",
                        entry_cell(has_ended ? summary->left_at : GCT_NO_ENTRY));
    gct_result_add_fact(result, "gone_by", "Gone by",
                        entry_cell(is_gone ? summary->left_at : GCT_NO_ENTRY));
    gct_result_add_fact(result, "fate", life->chosen ? "Fate" : NULL,
                        gct_text_cell(fates[life->fate]));
}

static void add_stack(const struct gct_context *context, const gct_life *life,
                      struct gct_result *result)
{
    static const struct gct_column columns[] = {{"method", "Method"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"stack", "Allocated by, innermost first"}, columns, 1);
    for (struct gct_frame frame = {.caller = life->summary.stack};
         gct_names_frame(context->names, frame.caller, &frame);)
        gct_table_add_row(
            table, (struct gct_cell[]){gct_text_cell(frame.method ? frame.method : "(unknown)")});
}

static void add_occupant(struct gct_table *table, const gct_names *names,
                         const struct gct_occupant *occupant)
{
    static const char *const departures[] = {
        [GCT_MOVED_AWAY] = "moved",           [GCT_WAS_FREED] = "freed",
        [GCT_WAS_UNLOADED] = "unloaded",      [GCT_WAS_REPLACED] = "replaced",
        [GCT_MISSING_FROM_SNAPSHOT] = "died", [GCT_LOST_IN_GAP] = "lost sight",
    };
    const struct gct_object *object = &occupant->object;
    struct gct_cell type = type_cell(names, gct_vtable_of_occupant(occupant), object->arrived_at);
    bool shows_move =
        occupant->departure == GCT_MOVED_AWAY && !occupant->was_resized && occupant->repeats == 0;
    g_autofree char *repeats =
        occupant->repeats == 0 ? NULL
                               : g_strdup_printf("%" PRIu64 " objects, the last from %" PRIu64,
                                                 occupant->repeats + 1, occupant->last_arrived_at);
    gct_table_add_row(
        table,
        (struct gct_cell[]){
            GCT_CELL(ID, u, object->arrived_at),
            occupant->departure == GCT_STAYED ? GCT_NO_CELL : GCT_CELL(ID, u, occupant->left_at),
            GCT_CELL(ADDRESS, u, object->extent.start),
            size_cell(object),
            gct_text_cell(occupant->was_resized ? "resized" : departures[occupant->departure]),
            shows_move ? GCT_CELL(ADDRESS, u, occupant->moved_to) : GCT_NO_CELL,
            type.type == GCT_CELL_NONE ? address_cell(object->vtable) : GCT_NO_CELL,
            type,
            gct_text_cell(repeats),
        });
}

static void add_other_occupants(const struct gct_context *context, const gct_life *life,
                                struct gct_result *result)
{
    /* Only a folded list has the last column. */
    static const struct gct_column columns[] = {
        {"from", "From"},     {"until", "Until"}, {"address", "Object"},
        {"size", "Bytes"},    {"left", "Left"},   {"moved_to", "Moved to"},
        {"vtable", "Vtable"}, {"type", "Type"},   {"repeats", "Repeated"},
    };
    struct gct_table *table = gct_result_add_table(
        result,
        (struct gct_column){"others", "Other objects at this address; ask for one as ADDRESS@FROM"},
        columns, G_N_ELEMENTS(columns) - !life->query.folds);
    table->hides_empty_columns = true;
    for (guint i = 0; i < life->occupants.list->len; i++) {
        const struct gct_occupant *occupant = gct_occupant_at(&life->occupants, i);
        if (occupant->is_listed && occupant != life->chosen)
            add_occupant(table, context->names, occupant);
    }
}

static void add_notices(const struct gct_context *context, const gct_life *life,
                        struct gct_result *result)
{
    static const enum gct_notice_code codes[GCT_LIFE_CAVEATS] = {
        [GCT_ONLY_LATER_OCCUPANTS] = GCT_NOTICE_LIFE_ONLY_LATER_OCCUPANTS,
        [GCT_NEVER_OCCUPIED] = GCT_NOTICE_LIFE_NEVER_OCCUPIED,
        [GCT_NO_ALLOCATIONS_LOGGED] = GCT_NOTICE_LIFE_NO_ALLOCATIONS_LOGGED,
        [GCT_OCCUPANTS_MAY_BE_REORDERED] = GCT_NOTICE_LIFE_OCCUPANTS_MAY_BE_REORDERED,
        [GCT_MAY_HAVE_DIED_UNSEEN] = GCT_NOTICE_LIFE_MAY_HAVE_DIED_UNSEEN,
        [GCT_MAY_BE_A_LOOKALIKE] = GCT_NOTICE_LIFE_MAY_BE_A_LOOKALIKE,
        [GCT_IS_A_BATCH] = GCT_NOTICE_BATCHES,
        [GCT_LIVED_IN_GAP] = GCT_NOTICE_LIFE_LIVED_IN_GAP,
        [GCT_MOVES_NOT_PROMISED] = GCT_NOTICE_LIFE_MOVES_NOT_PROMISED,
        [GCT_FREES_NOT_PROMISED] = GCT_NOTICE_LIFE_FREES_NOT_PROMISED,
        [GCT_NO_TRACING_LOGGED] = GCT_NOTICE_LIFE_NO_TRACING_LOGGED,
        [GCT_REUSED_WITHOUT_FREE] = GCT_NOTICE_LIFE_REUSED_WITHOUT_FREE,
        [GCT_DEAD_BUT_NOT_FREED] = GCT_NOTICE_LIFE_DEAD_BUT_NOT_FREED,
        [GCT_STACK_NOT_GIVEN] = GCT_NOTICE_LIFE_STACK_NOT_GIVEN,
        [GCT_STACK_NOT_SAMPLED] = GCT_NOTICE_LIFE_STACK_NOT_SAMPLED,
        [GCT_GAP_MAY_HIDE_SUCCESSOR] = GCT_NOTICE_LIFE_GAP_MAY_HIDE_SUCCESSOR,
        [GCT_SUCCESSOR_MAY_BE_UNLOGGED] = GCT_NOTICE_LIFE_SUCCESSOR_MAY_BE_UNLOGGED,
        [GCT_EARLIER_OBJECT_BEGAN_HERE] = GCT_NOTICE_LIFE_EARLIER_OBJECT_BEGAN_HERE,
        [GCT_DANGLING_MAY_BE_MISSED] = GCT_NOTICE_LIFE_DANGLING_MAY_BE_MISSED,
        [GCT_REFERRERS_ARE_PARTIAL] = GCT_NOTICE_LIFE_REFERRERS_ARE_PARTIAL,
    };
    /* Every caveat's notice gets the same values, and uses those that it needs. */
    const struct gct_cell values[] = {
        GCT_CELL(ADDRESS, u, life->query.address),
        GCT_CELL(ID, u, life->query.entry),
        GCT_CELL(ID, u, life->earlier_arrival),
        GCT_CELL(BOOL, u, life->guarantees.has_exact_order),
        gct_advice(context, GCT_NEED_EVERY_OBJECT),
        gct_advice(context, GCT_NEED_EVERY_STACK),
        gct_advice(context, GCT_NEED_SNAPSHOTS),
    };
    gct_add_replay_notices(&life->replay, result);
    for (enum gct_life_caveat caveat = 0; caveat < GCT_LIFE_CAVEATS; caveat++)
        if (life->caveats[caveat])
            gct_add_notice(result, codes[caveat], values, G_N_ELEMENTS(values));
    if (life->unlisted_occupants > 0)
        GCT_ADD_NOTICE(result, MORE_OCCUPANTS, GCT_CELL(COUNT, u, life->unlisted_occupants));
}

void gct_report_life(const struct gct_context *context, const gct_life *life,
                     struct gct_result *result)
{
    add_history(context, life, result);
    add_object_facts(context, life, result);
    add_lifetime_facts(context, life, result);
    gct_report_referrers(context, life, result);
    add_stack(context, life, result);
    add_other_occupants(context, life, result);
    add_notices(context, life, result);
}
