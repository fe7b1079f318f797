/* Puts together the answer of `life`: the summary, the story and the notices on its limits. */
#include "analyze/life/life.h"

#include "analyze/life/others.h"
#include "analyze/life/unmoving.h"
#include "analyze/sites.h"

#include <inttypes.h>

#define ADDRESSES_SHOWN 8

struct life {
    const struct gct_subject *subject;
    const struct gct_life_query *query;
    struct gct_terms terms;
    bool is_unmoving;
    gct_tenancy tenancy;
    const struct gct_tenant *tenant;
    struct gct_story story;
    struct gct_result *result;
};

static struct gct_cell entry_cell(uint64_t entry)
{
    return entry == GCT_NO_ENTRY ? GCT_NO_CELL : GCT_CELL(ID, u, entry);
}

static bool shows_deaths(const struct life *life)
{
    return life->terms.promised[GCT_EV_empty] && !life->story.is_in_gap;
}

static const char *fate_of(const struct life *life)
{
    const struct gct_story *story = &life->story;
    if (!life->tenant || story->is_in_gap || story->is_doubtful)
        return "unknown";
    if (story->leaving == GCT_WAS_UNLOADED)
        return "unloaded";
    if (life->is_unmoving)
        return story->leaving == GCT_STAYED ? "alive" : "freed";
    if (story->leaving == GCT_WAS_FREED || story->dead_since != GCT_NO_ENTRY)
        return "freed";
    if (!life->terms.promised[GCT_EV_copy])
        return "unknown";
    if (story->leaving == GCT_WAS_REPLACED)
        return shows_deaths(life) ? "unknown" : "freed";
    return story->leaving == GCT_STAYED && shows_deaths(life) ? "alive" : "unknown";
}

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

/* What had become of the object at the address asked about, if it was no longer there. */
static char *describe_staleness(const struct life *life)
{
    const struct gct_tenant *tenant = life->tenant;
    if (!tenant || tenant->leaving == GCT_STAYED || tenant->leaving == GCT_LOST_SIGHT ||
        tenant->left_at >= life->query->entry)
        return NULL;
    if (tenant->leaving == GCT_WAS_REPLACED)
        return g_strdup_printf("since %" PRIu64 " at the latest, when its memory was reused",
                               tenant->left_at);
    if (tenant->leaving == GCT_WAS_MISSED)
        return g_strdup_printf("since %" PRIu64 " at the latest, when a snapshot lacked it",
                               tenant->left_at);
    if (tenant->leaving != GCT_MOVED_AWAY)
        return g_strdup_printf("since %" PRIu64 ", when the object was %s", tenant->left_at,
                               tenant->leaving == GCT_WAS_FREED ? "freed" : "unloaded");
    return g_strdup_printf("since %" PRIu64 ", when the object moved to 0x%" PRIx64,
                           tenant->left_at, tenant->moved_to);
}

static void add_summary(const struct life *life)
{
    const struct gct_story *story = &life->story;
    const struct gct_tenant *tenant = life->tenant;
    struct gct_result *result = life->result;
    const struct gct_object *object = &story->last;
    struct gct_cell type = gct_object_type_cell(life->subject->names, object);
    uint64_t offset = tenant ? life->query->address - tenant->object.extent.start : 0;
    const struct gct_u64_list addresses = {(const void *)story->addresses->data,
                                           story->addresses->len};
    g_autofree char *route = list_addresses(story->addresses);
    g_autofree char *staleness = describe_staleness(life);
    bool has_ended = story->leaving == GCT_WAS_FREED || story->leaving == GCT_WAS_UNLOADED;
    bool is_gone = story->leaving == GCT_WAS_REPLACED || story->leaving == GCT_WAS_MISSED;

    gct_result_add_fact(result, "type", "Type", type);
    gct_result_add_fact(result, "vtable", type.type == GCT_CELL_NONE ? "Vtable" : NULL,
                        object->vtable ? GCT_CELL(ADDRESS, u, object->vtable) : GCT_NO_CELL);
    gct_result_add_fact(result, "size", "Bytes", gct_object_size_cell(object));
    gct_result_add_fact(result, "offset", offset ? "Offset asked for" : NULL,
                        tenant ? GCT_CELL(COUNT, u, offset) : GCT_NO_CELL);
    gct_result_add_fact(result, "addresses", NULL, GCT_CELL(ADDRESS_LIST, list, &addresses));
    gct_result_add_fact(result, NULL, "Addresses", gct_text_cell(route));
    gct_result_add_fact(result, "stale", NULL, GCT_CELL(BOOL, u, staleness != NULL));
    gct_result_add_fact(result, NULL, "Stale", gct_text_cell(staleness));
    gct_result_add_fact(result, "born", "Born", entry_cell(story->born));
    gct_result_add_fact(result, "thread", "By thread",
                        story->thread ? GCT_CELL(ID, u, story->thread) : GCT_NO_CELL);
    gct_result_add_fact(result, "thread_name", "Thread name",
                        gct_text_cell(gct_names_find(life->subject->names, GCT_NAMES_THREAD,
                                                     story->thread, story->born)
                                          .text));
    gct_result_add_fact(result, "ended", "Ended",
                        entry_cell(has_ended ? story->left_at : GCT_NO_ENTRY));
    gct_result_add_fact(result, "gone_by", "Gone by",
                        entry_cell(is_gone ? story->left_at : GCT_NO_ENTRY));
    gct_result_add_fact(result, "fate", tenant ? "Fate" : NULL, gct_text_cell(fate_of(life)));
}

static void add_stack(const struct life *life)
{
    static const struct gct_column columns[] = {{"method", "Method"}};
    struct gct_table *table = gct_result_add_table(
        life->result, (struct gct_column){"stack", "Allocated by, innermost first"}, columns, 1);
    for (struct gct_frame frame = {life->story.stack, NULL};
         gct_names_frame(life->subject->names, frame.caller, &frame);)
        gct_table_add_row(
            table, (struct gct_cell[]){gct_text_cell(frame.method ? frame.method : "(unknown)")});
}

static void explain_absence(const struct life *life)
{
    const struct gct_life_query *query = life->query;
    if (life->tenancy.tenants->len > 0)
        gct_result_add_notice(life->result, "no object had been at 0x%" PRIx64 " by entry %" PRIu64,
                              query->address, query->entry);
    else if (life->terms.promised[GCT_EV_alloc] || gct_trace_has(life->subject, GCT_EV_alloc))
        gct_result_add_notice(life->result,
                              "the trace shows no object at 0x%" PRIx64
                              "; `gctrail grep` finds it as a slot or a value",
                              query->address);
    else
        gct_result_add_notice(life->result,
                              "the trace shows no object at 0x%" PRIx64
                              ", but it does not log every "
                              "birth; %s",
                              query->address, life->terms.advice);
}

static void explain_unmoving(const struct life *life)
{
    const struct gct_story *story = &life->story;
    struct gct_result *result = life->result;
    if (gct_is_contested(life->tenant))
        gct_result_add_notice(result,
                              "several threads allocated or freed this address at nearly one "
                              "time, so its tenants may be out of order%s",
                              life->terms.exact_order ? "" : "; `record --order exact` helps");
    else if (story->is_doubtful)
        gct_result_add_notice(result, "a later collection may have freed it unseen; deaths show "
                                      "only in snapshots, which `record --heap` takes");
    if (!life->terms.promised[GCT_EV_alloc])
        gct_result_add_notice(result,
                              "the trace lacks births and frees, so a like object from the same "
                              "site may have taken its place unseen; `record --level objects` "
                              "logs them");
    if (gct_site_of_type(life->subject->names,
                         gct_object_type_cell(life->subject->names, &story->last).value.text)
            .is_batched)
        gct_result_add_notice(result, GCT_BATCH_NOTICE);
}

static void explain_limits(const struct life *life)
{
    const struct gct_story *story = &life->story;
    const bool *promised = life->terms.promised;
    struct gct_result *result = life->result;
    if (story->is_in_gap)
        gct_result_add_notice(result,
                              "not every event was recorded in this object's time, so it may have "
                              "moved or died unseen, and later rows may be another object's; %s",
                              life->terms.advice);
    else if (!promised[GCT_EV_copy])
        gct_result_add_notice(result, "the trace does not promise every move, so the object may "
                                      "have left unseen, and later rows may be another's");
    else if (!promised[GCT_EV_empty])
        gct_result_add_notice(result,
                              "the trace does not log deaths: an object is known to be gone "
                              "only once its memory is reused");
    if (!gct_trace_has(life->subject, GCT_EV_wbarrier) &&
        !gct_trace_has(life->subject, GCT_EV_pin) && !gct_trace_has(life->subject, GCT_EV_mark))
        gct_result_add_notice(result, "the trace has no pins, marks or stores");
    if (story->leaving == GCT_WAS_REPLACED && shows_deaths(life))
        gct_result_add_notice(result,
                              "its memory was reused without being freed; run `gctrail check`");
    if (story->leaving == GCT_STAYED && story->dead_since != GCT_NO_ENTRY)
        gct_result_add_notice(result, "it is dead, but the trace ends before its memory is freed");
    if (story->stack == 0 && story->born != GCT_NO_ENTRY &&
        gct_trace_has(life->subject, GCT_EV_stack_frame))
        gct_result_add_notice(
            result, "%s",
            g_strcmp0(gct_reader_property(life->subject->reader, "stacks"), "all") == 0
                ? "the runtime gave no stack for it"
                : "its stack was not taken; `record --stacks all` takes them all");
}

/* Whether events may be missing after the tenant came, and up to the entry asked about. */
static bool has_later_gap(const struct life *life)
{
    uint64_t before = 0;
    for (guint i = 0; i < life->tenancy.gaps->len && before <= life->query->entry; i++) {
        before = g_array_index(life->tenancy.gaps, uint64_t, i);
        if (before > life->tenant->object.since)
            return life->tenant->leaving == GCT_LOST_SIGHT ||
                   life->tenant->left_at < life->query->entry;
    }
    return gct_reader_damage_count(life->subject->reader) > 0;
}

static void explain_successors(const struct life *life)
{
    if (has_later_gap(life))
        gct_result_add_notice(life->result, "events are missing, so a later object may have been "
                                            "at this address unseen");
    else if (life->terms.promised[GCT_EV_copy] && !life->terms.promised[GCT_EV_alloc])
        gct_result_add_notice(life->result, "the trace does not promise every birth, so a later "
                                            "object may have been at this address unseen");
}

/* A reference points to the start of its object, so one that points inside may be older. */
static void point_out_start(const struct life *life)
{
    uint64_t address = life->query->address;
    if (life->tenant->object.extent.start == address)
        return;
    uint64_t last_since = GCT_NO_ENTRY;
    for (const struct gct_tenant *earlier = gct_tenant_at(&life->tenancy, 0);
         earlier < life->tenant; earlier++)
        if (earlier->object.extent.start == address &&
            (last_since == GCT_NO_ENTRY || earlier->last_since > last_since))
            last_since = earlier->last_since;
    if (last_since != GCT_NO_ENTRY)
        gct_result_add_notice(life->result,
                              "the address lies inside this object; the last to begin there was "
                              "0x%" PRIx64 "@%" PRIu64,
                              address, last_since);
}

bool gct_analyze_life(const struct gct_subject *subject, const struct gct_life_query *query,
                      struct gct_result *result)
{
    struct life life = {.subject = subject, .query = query, .result = result};
    gct_terms_find(&life.terms, subject);
    life.is_unmoving = life.terms.never_moves && !gct_terms_identify(&life.terms);
    if (!life.is_unmoving)
        gct_terms_find_unsized_moves(&life.terms, subject);
    life.tenancy = life.is_unmoving ? gct_find_unmoving_tenants(subject, &life.terms, query)
                                    : gct_find_tenants(subject, &life.terms, query, result);
    life.tenant = gct_chosen_tenant(&life.tenancy);
    gct_chronicle *chronicle = gct_chronicle_new(query->folds);
    if (life.tenant && life.is_unmoving) {
        life.story = gct_follow_unmoving(subject, &life.terms, life.tenant, chronicle);
        explain_unmoving(&life);
        explain_successors(&life);
    } else if (life.tenant) {
        struct gct_origin origin =
            gct_find_origin(subject, &life.terms, life.tenant, life.tenancy.gaps->len > 0);
        life.story = gct_follow_object(subject, &life.terms, origin, chronicle);
        explain_limits(&life);
        explain_successors(&life);
        point_out_start(&life);
    } else {
        life.story = gct_empty_story();
        explain_absence(&life);
    }
    gct_chronicle_end(chronicle, subject, &life.terms, result);
    add_summary(&life);
    add_stack(&life);
    gct_add_other_tenants(&life.tenancy, result);
    bool found = life.tenant != NULL;
    g_array_unref(life.story.addresses);
    gct_tenancy_clear(&life.tenancy);
    gct_terms_clear(&life.terms);
    return found;
}
