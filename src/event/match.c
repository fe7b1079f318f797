#include "event/match.h"

size_t gct_needles_below(struct gct_needles needles, uint64_t value)
{
    size_t low = 0;
    size_t high = needles.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (needles.values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool gct_needles_within(struct gct_needles needles, uint64_t first, uint64_t last)
{
    size_t index = gct_needles_below(needles, first);
    return index < needles.count && needles.values[index] <= last;
}

static bool has_field(const struct gct_event *event, unsigned field)
{
    return (event->present >> field) & 1;
}

static bool rule_holds(struct gct_rule rule, const struct gct_event *event,
                       struct gct_needles addresses)
{
    if (!has_field(event, rule.field))
        return false;
    uint64_t start = event->as.values[rule.field].u;
    /* A range whose extent was not recorded still has its start. */
    if (rule.test == GCT_RULE_EQ || !has_field(event, rule.other))
        return rule.test != GCT_RULE_AT && gct_needles_within(addresses, start, start);

    uint64_t other = event->as.values[rule.other].u;
    if (rule.test == GCT_RULE_AT)
        return gct_needles_within(addresses, start + other, start + other);
    if (rule.test == GCT_RULE_SPAN)
        return other > start && gct_needles_within(addresses, start, other - 1);
    /* Likewise an object of size 0, which is one of unknown size. */
    uint64_t beyond_start = other > 0 ? other - 1 : 0;
    uint64_t last = beyond_start > UINT64_MAX - start ? UINT64_MAX : start + beyond_start;
    return gct_needles_within(addresses, start, last);
}

bool gct_match_address(const struct gct_schema *schema, const struct gct_event *event,
                       struct gct_needles addresses)
{
    for (unsigned i = 0; i < schema->rule_count; i++)
        if (rule_holds(schema->rules[i], event, addresses))
            return true;
    return false;
}

bool gct_match_vtable(const struct gct_schema *schema, const struct gct_event *event,
                      struct gct_needles vtables)
{
    for (unsigned i = 0; i < schema->type.field_count; i++)
        if (schema->type.fields[i].type == GCT_FIELD_VTABLE && has_field(event, i) &&
            gct_needles_within(vtables, event->as.values[i].u, event->as.values[i].u))
            return true;
    return false;
}
