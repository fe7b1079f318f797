/* Builds filters, and tests events against the addresses and vtables that a filter searches for. */
#include "read/filter.h"

#include <string.h>

gct_filter *gct_filter_new(void)
{
    gct_filter *filter = g_new0(gct_filter, 1);
    filter->entries.last = filter->times.last = UINT64_MAX;
    filter->threads = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    filter->addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    filter->vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return filter;
}

void gct_filter_free(gct_filter *filter)
{
    if (!filter)
        return;
    g_array_unref(filter->threads);
    g_array_unref(filter->addresses);
    g_array_unref(filter->vtables);
    g_free(filter);
}

static struct gct_sorted_values values_of(const GArray *sorted)
{
    return (struct gct_sorted_values){(const void *)sorted->data, sorted->len};
}

static void insert_sorted(GArray *sorted, uint64_t value)
{
    g_array_insert_val(sorted, (guint)gct_count_values_below(values_of(sorted), value), value);
}

void gct_filter_add_kind(gct_filter *filter, unsigned kind)
{
    filter->some_kinds = true;
    if (kind < GCT_KIND_LIMIT)
        filter->kinds[kind] = true;
}

void gct_filter_add_landmark(gct_filter *filter, unsigned kind)
{
    if (kind < GCT_KIND_LIMIT)
        filter->landmarks[kind] = true;
}

void gct_filter_add_thread(gct_filter *filter, uint64_t thread)
{
    insert_sorted(filter->threads, thread);
}

void gct_filter_add_address(gct_filter *filter, uint64_t address)
{
    insert_sorted(filter->addresses, address);
    for (uint64_t before = 0; before <= GCT_PREFILTER_REACH; before += GCT_PREFILTER_CELL_BYTES)
        filter->prefilter[gct_prefilter_cell(address - before)] = true;
}

void gct_filter_add_vtable(gct_filter *filter, uint64_t vtable)
{
    insert_sorted(filter->vtables, vtable);
    filter->prefilter[gct_prefilter_cell(vtable)] = true;
}

void gct_filter_set_entries(gct_filter *filter, uint64_t first, uint64_t last)
{
    filter->entries = (struct gct_range){first, last};
}

void gct_filter_set_times(gct_filter *filter, uint64_t first_ns, uint64_t last_ns)
{
    filter->times = (struct gct_range){first_ns, last_ns};
}

static bool is_same_range(struct gct_range a, struct gct_range b)
{
    return a.first == b.first && a.last == b.last;
}

bool gct_filters_differ_only_in_kinds(const gct_filter *a, const gct_filter *b)
{
    guint threads = a->threads->len;
    return !gct_filter_searches(a) && !gct_filter_searches(b) &&
           is_same_range(a->entries, b->entries) && is_same_range(a->times, b->times) &&
           threads == b->threads->len &&
           (threads == 0 ||
            memcmp(a->threads->data, b->threads->data, threads * sizeof(uint64_t)) == 0);
}

gct_filter *gct_filter_copy_scope(const gct_filter *model)
{
    gct_filter *filter = gct_filter_new();
    filter->entries = model->entries;
    filter->times = model->times;
    g_array_append_vals(filter->threads, model->threads->data, model->threads->len);
    return filter;
}

bool gct_filter_wants_kind(const gct_filter *filter, unsigned kind, const struct gct_schema *schema)
{
    if (filter->landmarks[kind])
        return true;
    if (filter->some_kinds && !filter->kinds[kind])
        return false;
    bool can_hit = filter->addresses->len > 0 && schema->rule_count > 0;
    for (unsigned i = 0; i < schema->type.field_count; i++)
        can_hit |= filter->vtables->len > 0 && schema->type.fields[i].type == GCT_FIELD_VTABLE;
    return can_hit || !gct_filter_searches(filter);
}

bool gct_filter_has_thread(const gct_filter *filter, uint64_t thread)
{
    return gct_any_value_within(values_of(filter->threads), thread, thread);
}

/* Applies the prefilter to one event. This saves about a tenth of the time of
 * `sgen-grep-binprot --all`, and a quarter if that is given many addresses. */
static bool prefilter_rules_out(const gct_filter *filter, const struct gct_schema *schema,
                                const struct gct_event *event)
{
    int may_hit = 0;
    for (const struct gct_rule *rule = schema->rules; rule < schema->rules + schema->rule_count;
         rule++) {
        may_hit |= filter->prefilter[gct_prefilter_cell(event->as.values[rule->field].u)];
        may_hit |= (rule->test == GCT_RULE_SPAN) | (rule->test == GCT_RULE_AT);
        may_hit |=
            (rule->test == GCT_RULE_IN) & (event->as.values[rule->other].u >= GCT_PREFILTER_REACH);
    }
    return !may_hit;
}

static void prefilter_starts(const gct_filter *filter, const uint64_t *starts, size_t count,
                             uint8_t *restrict may_hit)
{
    for (size_t i = 0; i < count; i++)
        may_hit[i] |= filter->prefilter[gct_prefilter_cell(starts[i])];
}

void gct_filter_prefilter_rows(const gct_filter *filter, const struct gct_schema *schema,
                               const uint64_t *const fields[GCT_MAX_FIELDS], size_t count,
                               uint8_t *may_hit)
{
    memset(may_hit, 0, count);
    for (unsigned i = 0; i < schema->rule_count && filter->addresses->len > 0; i++) {
        struct gct_rule rule = schema->rules[i];
        prefilter_starts(filter, fields[rule.field], count, may_hit);
        if (rule.test == GCT_RULE_IN)
            for (size_t row = 0; row < count; row++)
                may_hit[row] |= fields[rule.other][row] >= GCT_PREFILTER_REACH;
        else if (rule.test != GCT_RULE_EQ)
            memset(may_hit, 1, count);
    }
    for (unsigned i = 0; i < schema->type.field_count && filter->vtables->len > 0; i++)
        if (schema->type.fields[i].type == GCT_FIELD_VTABLE)
            prefilter_starts(filter, fields[i], count, may_hit);
}

bool gct_filter_hits(const gct_filter *filter, const struct gct_schema *schema,
                     const struct gct_event *event)
{
    return filter->landmarks[event->kind] ||
           (!prefilter_rules_out(filter, schema, event) &&
            gct_match_rule(schema, event, values_of(filter->addresses), filter->arithmetic)) ||
           (filter->vtables->len > 0 &&
            gct_match_vtable(schema, event, values_of(filter->vtables)));
}
