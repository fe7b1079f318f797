#include "analyze/profile/alloc_tally.h"
#include "analyze/profile/call_stacks.h"
#include "analyze/weights/shares.h"

#include <inttypes.h>

struct weigher {
    const struct gct_subject *subject;
    gct_weights *weights;
    gct_shares *shares;
    gct_alloc_tally *tally;
    bool follows_calls; /* as no allocation has a stack of its own */
    struct gct_call_stacks calls;
    GHashTable *frames; /* by the address of a type's name */
    struct gct_recent_types types;
};

static struct gct_method *type_frame(struct weigher *weigher, const struct gct_event *event)
{
    uint64_t vtable = event->as.alloc.vtable;
    const char *name =
        gct_recent_type(&weigher->types, weigher->subject->names, vtable, event->entry);
    if (!name) {
        g_autofree char *unnamed = g_strdup_printf("0x%" PRIx64, vtable);
        return gct_method_named(weigher->weights->frames, unnamed);
    }
    struct gct_method *frame = g_hash_table_lookup(weigher->frames, name);
    if (!frame) {
        frame = gct_method_named(weigher->weights->frames, name);
        g_hash_table_insert(weigher->frames, (void *)name, frame);
    }
    return frame;
}

static void add_allocation(struct weigher *weigher, const struct gct_event *event)
{
    const struct gct_alloc_sample_fields *sample = &event->as.alloc_sample;
    gct_alloc_tally_add(weigher->tally, event, NULL);
    if (event->kind == GCT_EV_alloc_sample)
        gct_shares_add_sample(weigher->shares,
                              gct_stack_of_id(weigher->weights->stacks, sample->stack),
                              type_frame(weigher, event), sample->size, sample->weight);
    else if (weigher->follows_calls)
        gct_shares_add_sample(
            weigher->shares, gct_call_stacks_stack(&weigher->calls, event->thread),
            type_frame(weigher, event), event->as.alloc.size, event->as.alloc.size);
}

static void read_trace(struct weigher *weigher)
{
    static const enum gct_kind call_kinds[] = {GCT_EV_method_enter, GCT_EV_method_leave,
                                               GCT_EV_method_unwind, GCT_EV_thread_unregister};
    const struct gct_subject *subject = weigher->subject;
    gct_filter *scope = gct_scope_filter(&subject->scope);
    gct_filter *filter = weigher->follows_calls
                             ? gct_kind_filter(call_kinds, G_N_ELEMENTS(call_kinds))
                             : gct_scope_filter(&subject->scope);
    gct_alloc_tally_add_kinds(weigher->tally, filter);
    gct_filter_add_kind(filter, GCT_EV_alloc_sample);
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (gct_is_call_event(event))
            gct_call_stacks_take(&weigher->calls, event, event + 1);
        else if (event->kind == GCT_EV_thread_unregister)
            gct_call_stacks_end_thread(&weigher->calls, event->thread, event->time_ns);
        else if (!weigher->follows_calls || gct_filter_passes(scope, subject->reader, event))
            add_allocation(weigher, event);
    }
    gct_scan_end(&scan);
    gct_filter_free(scope);
}

static void add_totals(gct_shares *shares, const struct gct_table *table)
{
    size_t type = gct_table_column(table, "type");
    size_t count = gct_table_column(table, "count");
    size_t bytes = gct_table_column(table, "bytes");
    for (size_t i = 0; i < gct_table_row_count(table); i++) {
        const struct gct_cell *row = gct_table_row(table, i);
        gct_shares_add_total(shares, row[type].value.text, row[count].value.u, row[bytes].value.u);
    }
}

gct_weights *gct_weigh_allocs(const struct gct_subject *subject, struct gct_result *result)
{
    bool has_samples = gct_trace_has(subject, GCT_EV_alloc_sample);
    gct_weights *weights = gct_weights_new(GCT_WEIGH_ALLOCS, subject->names);
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    g_autofree struct weigher *weigher = g_new0(struct weigher, 1);
    weigher->subject = subject;
    weigher->weights = weights;
    weigher->shares = gct_shares_new(weights);
    weigher->tally = gct_alloc_tally_new(subject, GCT_ALLOCS_BY_TYPE);
    weigher->follows_calls = !has_samples && gct_trace_has_births(subject) &&
                             gct_trace_has(subject, GCT_EV_method_enter);
    weigher->frames = frames;
    gct_call_stacks_init(&weigher->calls, weights->frames, weights->stacks);
    read_trace(weigher);
    gct_call_stacks_clear(&weigher->calls);
    gct_alloc_tally_end(weigher->tally, result);
    gct_alloc_tally_free(weigher->tally);

    add_totals(weigher->shares, gct_result_table(result, "rows"));
    bool is_split_by_estimate = gct_shares_settle(weigher->shares);
    if (gct_result_fact(result, "bytes").type == GCT_CELL_NONE) {
        gct_weights_free(weights);
        return NULL;
    }
    if (is_split_by_estimate && !gct_result_fact(result, "estimated").value.u)
        gct_result_add_notice(result, "each type's allocations are exact, and their split by stack "
                                      "is estimated; `record --stacks all` gives exact figures");
    else if (!has_samples)
        gct_result_add_notice(result, "the allocations have no stacks%s",
                              weigher->follows_calls ? " but those of the recorded calls" : "");
    return weights;
}
