/* Puts the referrers of an object into words, and keeps what is proven apart from what is not. */
#include "report/life_referrers.h"

#include <inttypes.h>

#define REFERRERS_SHOWN 8U

static const char *const kinds[] = {
    [GCT_REFERENCE_SLOT] = "slot",
    [GCT_REFERENCE_ROOT] = "root",
    [GCT_REFERENCE_STRONG_HANDLE] = "strong handle",
    [GCT_REFERENCE_WEAK_LINK] = "weak link",
    [GCT_REFERENCE_WEAK_HANDLE] = "weak handle",
};

static const struct gct_reference_facts *referrer_at(const struct gct_object_referrers *referrers,
                                                     guint index)
{
    return &g_array_index(referrers->list, struct gct_reference_facts, index);
}

static const char *holder_type(const struct gct_context *context,
                               const struct gct_reference_facts *reference)
{
    return gct_names_find(context->names, GCT_NAMES_TYPE, reference->holder_vtable,
                          reference->seen_at)
        .text;
}

/* Returns a name such as "slot 0x1008 of Pair 0x1000", which the caller frees. */
static char *name_reference(const struct gct_context *context,
                            const struct gct_reference_facts *reference)
{
    GString *text = g_string_new(NULL);
    if (reference->slot || gct_is_handle(reference->kind))
        g_string_printf(text, "%s 0x%" PRIx64, kinds[reference->kind], reference->slot);
    else
        g_string_printf(text, "a %s", kinds[reference->kind]);
    const char *type = holder_type(context, reference);
    if (reference->holder)
        g_string_append_printf(text, " of %s 0x%" PRIx64, type ? type : "object",
                               reference->holder);
    return g_string_free(text, FALSE);
}

static const char *sighting_phrase(const struct gct_reference_facts *reference)
{
    bool is_afterwards = reference->evidence == GCT_SEEN_AFTERWARDS;
    if (reference->saw_earlier_address)
        return "it was scanned, and presumably given this address,";
    switch (reference->seen_by) {
    case GCT_EV_wbarrier:
    case GCT_EV_store:
    case GCT_EV_dislink_add:
        return is_afterwards ? "a store showed the address there" : "the address was stored there";
    case GCT_EV_pin_stage:
        return "a conservative scan found the address there";
    case GCT_EV_handle_created:
        return "the handle was made";
    case GCT_EV_ptr_update:
    case GCT_EV_dislink_update:
        return is_afterwards ? "the collector found the address there"
                             : "the collector wrote the address there";
    case GCT_EV_walk_reference:
        return "the walk found the address there";
    case GCT_EV_snapshot_reference:
    case GCT_EV_snapshot_root:
        return "a snapshot had the address there";
    default:
        return "a scan found the address there";
    }
}

static void append_evidence(GString *text, const struct gct_reference_facts *reference,
                            bool has_moved)
{
    g_string_append_printf(text, "%s at %" PRIu64, sighting_phrase(reference), reference->seen_at);
    bool is_ambiguous = reference->release == GCT_NOT_RELEASED || !has_moved;
    if (reference->evidence == GCT_SEEN_AFTERWARDS)
        g_string_append(text, has_moved ? ", after the move" : ", after the death");
    else if (reference->evidence == GCT_NEVER_OVERWRITTEN)
        g_string_append(text, ", and any change would have been logged");
    else if (reference->evidence == GCT_PASSED_OVER)
        g_string_append_printf(text,
                               reference->holder ? ", but the scan of its holder at %" PRIu64
                                                 : ", but the tracing that ended at %" PRIu64,
                               reference->passed_over_at);
    else if (is_ambiguous)
        g_string_append(text, ", and it may have changed since without an event");
    if (reference->evidence == GCT_PASSED_OVER)
        g_string_append(text, " did not show it, so it was either overwritten or skipped");
}

static char *describe(const struct gct_reference_facts *reference, bool has_moved)
{
    static const char *const releases[] = {
        [GCT_RELEASED_BY_STORE] = "it was overwritten at",
        [GCT_RELEASED_BY_UPDATE] = "it had the new address by",
        [GCT_RELEASED_BY_PRESUMED_UPDATE] = "it was presumably updated, without an event, by",
        [GCT_RELEASED_BY_LATE_UPDATE] = "a later collection followed it and rewrote it at",
        [GCT_RELEASED_BY_OTHER_VALUE] = "it held another value by",
        [GCT_RELEASED_BY_REUSE] = "it may mean the next object at this address from",
        [GCT_RELEASED_BY_REMOVAL] = "it was cleared or given up at",
        [GCT_RELEASED_WITH_HOLDER] = "its holder died at",
        [GCT_RELEASED_BY_UNLOAD] = "its holder was unloaded at",
        [GCT_RELEASED_BY_WALK] = "no reachable slot had the address in the walk that ended at",
        [GCT_RELEASE_UNKNOWN] = "it could not be followed beyond",
    };
    if (reference->release == GCT_RELEASED_BY_UPDATE &&
        reference->released_at == reference->seen_at)
        return g_strdup_printf("the collector gave it the new address at %" PRIu64,
                               reference->seen_at);
    GString *text = g_string_new(NULL);
    append_evidence(text, reference, has_moved);
    if (reference->is_later)
        g_string_append(text, "; it got the address only afterwards");
    if (reference->last_holder != reference->holder)
        g_string_append_printf(text, "; its holder moved on to 0x%" PRIx64, reference->last_holder);
    if (reference->release != GCT_NOT_RELEASED)
        g_string_append_printf(text, "; %s %" PRIu64, releases[reference->release],
                               reference->released_at);
    return g_string_free(text, FALSE);
}

static struct gct_cell address_cell(uint64_t address)
{
    return address ? GCT_CELL(ADDRESS, u, address) : GCT_NO_CELL;
}

static void add_referrer(const struct gct_context *context, struct gct_table *table,
                         const struct gct_object_referrers *referrers, guint index)
{
    static const char *const holder_states[] = {[GCT_HOLDER_UNFREED] = "not freed",
                                                [GCT_HOLDER_ALIVE] = "alive",
                                                [GCT_HOLDER_DEAD] = "dead"};
    const struct gct_reference_facts *reference = referrer_at(referrers, index);
    g_autofree char *what = describe(reference, referrers->moved_to != 0);
    gct_table_add_row(
        table, (struct gct_cell[]){
                   gct_text_cell(referrers->moved_to ? "moved" : "died"),
                   GCT_CELL(ADDRESS, u, referrers->address),
                   gct_text_cell(kinds[reference->kind]),
                   address_cell(reference->slot),
                   address_cell(reference->holder),
                   gct_text_cell(reference->holder ? holder_type(context, reference) : NULL),
                   gct_text_cell(holder_states[reference->holder_state]),
                   gct_text_cell(gct_is_proven(reference) ? "proven" : "last known"),
                   GCT_CELL(ID, u, reference->seen_at),
                   gct_text_cell(gct_reader_event_type(context->reader, reference->seen_by)->name),
                   reference->release == GCT_NOT_RELEASED ? GCT_NO_CELL
                                                          : GCT_CELL(ID, u, reference->released_at),
                   GCT_CELL(BOOL, u, index < referrers->suspects),
                   gct_text_cell(what),
               });
}

static void add_table(const struct gct_context *context, const gct_life *life,
                      struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"when", "When it"},
        {"address", NULL},
        {"kind", "Kind"},
        {"slot", "Slot"},
        {"holder", "Holder"},
        {"holder_type", "Type"},
        {"holder_state", "Holder was"},
        {"certainty", "Certainty"},
        {"entry", "Entry"},
        {"event", NULL},
        {"until", NULL},
        {"suspect", NULL},
        {"what", NULL},
    };
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"referrers", "What pointed at it"},
                             columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    table->is_whole = !life->query.folds;
    table->text_rows = REFERRERS_SHOWN;
    table->notes[0] = (struct gct_column){"what", NULL};
    /* The suspects of both moments come first, so that the text never leaves one out for a
     * reference that is harmless. */
    const struct gct_object_referrers *moments[] = {&life->at_move, &life->at_death};
    for (size_t m = 0; m < G_N_ELEMENTS(moments); m++)
        for (guint i = 0; i < moments[m]->suspects; i++)
            add_referrer(context, table, moments[m], i);
    for (size_t m = 0; m < G_N_ELEMENTS(moments); m++)
        for (guint i = moments[m]->suspects; moments[m]->list && i < moments[m]->list->len; i++)
            add_referrer(context, table, moments[m], i);
}

static char *describe_suspects(const struct gct_context *context,
                               const struct gct_object_referrers *referrers)
{
    const struct gct_reference_facts *first = referrer_at(referrers, 0);
    g_autofree char *name = name_reference(context, first);
    g_autofree char *others = referrers->suspects > 1
                                  ? g_strdup_printf("; %u more below", referrers->suspects - 1)
                                  : g_strdup("");
    if (first->is_later)
        return g_strdup_printf("%s was given its address afterwards%s", name, others);
    if (referrers->verdict == GCT_REFERRER_MAY_BE_DEAD)
        return g_strdup_printf("%s still pointed at it, but may have been dead too%s", name,
                               others);
    if (gct_is_proven(first))
        return g_strdup_printf("%s still pointed at it%s", name, others);
    return g_strdup_printf(first->evidence == GCT_PASSED_OVER
                               ? "%s had pointed at it, and was either overwritten or skipped%s"
                               : "%s was last known to point at it%s",
                           name, others);
}

/* Returns NULL if the referrers were not sought. */
static char *describe_verdict(const struct gct_context *context,
                              const struct gct_object_referrers *referrers)
{
    switch (referrers->verdict) {
    case GCT_REFERRER_PROVEN:
    case GCT_REFERRER_MAY_BE_DEAD:
    case GCT_REFERRER_LAST_KNOWN:
        return describe_suspects(context, referrers);
    case GCT_NO_REFERRER_IN_WALK:
        return g_strdup_printf(
            "nothing reachable had its address in the walk that ended at %" PRIu64,
            referrers->walked_at);
    case GCT_NO_REFERRER_IN_WRITES:
        return g_strdup("no live slot or registered root kept its address; other roots may have");
    case GCT_NO_REFERRER_KNOWN:
        return g_strdup("no live slot is known to have kept its address, but the trace does not "
                        "show every write");
    case GCT_NO_REFERENCES_LOGGED:
        return g_strdup("the trace logs no references, so it cannot show what pointed at it");
    default:
        return NULL;
    }
}

static void add_verdict(const struct gct_context *context,
                        const struct gct_object_referrers *referrers, struct gct_column name,
                        struct gct_result *result)
{
    static const char *const words[] = {
        [GCT_REFERRER_PROVEN] = "proven",
        [GCT_REFERRER_LAST_KNOWN] = "last known",
        [GCT_NO_REFERRER_IN_WALK] = "nobody",
        [GCT_NO_REFERRER_IN_WRITES] = "no slot",
        [GCT_REFERRER_MAY_BE_DEAD] = "unfreed holder",
        [GCT_NO_REFERRER_KNOWN] = "unknown",
        [GCT_NO_REFERENCES_LOGGED] = "unknown",
    };
    g_autofree char *sentence = describe_verdict(context, referrers);
    gct_result_add_fact(result, name.key, NULL, gct_text_cell(words[referrers->verdict]));
    gct_result_add_fact(result, NULL, name.label, gct_text_cell(sentence));
}

static void add_choice(const struct gct_context *context, const gct_life *life,
                       struct gct_result *result)
{
    const struct gct_reference_facts *reference = &life->dangling.reference;
    const char *reason = life->query.entry == UINT64_MAX ? "last" : "entry";
    gct_result_add_fact(result, "chosen_by", NULL,
                        gct_text_cell(life->dangling.is_found ? "dangling"
                                      : life->chosen          ? reason
                                                              : NULL));
    if (!life->dangling.is_found)
        return;
    g_autofree char *name = name_reference(context, reference);
    const char *still = reference->release == GCT_NOT_RELEASED ? "still refers" : "still referred";
    g_autofree char *why =
        g_strdup_printf("because %s %s to it, though other objects came later", name,
                        gct_is_proven(reference) ? still : "was last known to refer");
    g_autofree char *last =
        g_strdup_printf("ask for 0x%" PRIx64 "@%" PRIu64, life->query.address, life->last_arrival);
    gct_result_add_fact(result, NULL, "Chosen", gct_text_cell(why));
    gct_result_add_fact(result, NULL, "Last object", gct_text_cell(last));
}

void gct_report_referrers(const struct gct_context *context, const gct_life *life,
                          struct gct_result *result)
{
    add_verdict(context, &life->at_move, (struct gct_column){"pointed_at_move", "At the move"},
                result);
    add_verdict(context, &life->at_death, (struct gct_column){"pointed_at_death", "At its death"},
                result);
    add_choice(context, life, result);
    add_table(context, life, result);
}

GArray *gct_suspects_at(const gct_life *life, const struct gct_history_row *row)
{
    enum gct_life_action action = row->first.action;
    const struct gct_object_referrers *referrers =
        action == GCT_LIFE_MOVED ? &life->at_move : &life->at_death;
    bool is_death = action == GCT_LIFE_UNREACHABLE ||
                    (action == GCT_LIFE_ENDED && life->summary.unreachable_at == GCT_NO_ENTRY);
    if (!(action == GCT_LIFE_MOVED || is_death) || !referrers->list ||
        row->first.entry != referrers->departed_at ||
        (referrers->suspects == 0 && referrers->verdict >= GCT_NO_REFERRER_KNOWN))
        return NULL;
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < referrers->suspects; i++) {
        const struct gct_reference_facts *reference = referrer_at(referrers, i);
        uint64_t address = reference->slot ? reference->slot : reference->holder;
        g_array_append_val(slots, address);
    }
    return slots;
}
