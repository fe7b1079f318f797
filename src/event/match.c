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

static uint64_t wrapped(uint64_t sum, struct gct_arithmetic arithmetic)
{
    return arithmetic.word_bits == 32 ? (uint32_t)sum : sum;
}

/* Mono's readers take a negative size at its word, and so hit or miss almost everything. That is
 * kept for their text alone. Their fault with sound ranges across the sign bit is not. */
static bool in_int_sized_range(uint64_t start, int32_t size, struct gct_needles addresses,
                               struct gct_arithmetic arithmetic)
{
    uint64_t end = start + (uint64_t)(int64_t)size;
    if (size >= 0)
        return size > 0 && gct_needles_within(addresses, start, end < start ? UINT64_MAX : end - 1);
    end = wrapped(end, arithmetic);
    uint64_t bias = arithmetic.is_signed ? 1ULL << (arithmetic.word_bits - 1) : 0;
    if ((end ^ bias) <= (start ^ bias))
        return false;
    if (start < end)
        return gct_needles_within(addresses, start, end - 1);
    return gct_needles_within(addresses, start, UINT64_MAX) ||
           gct_needles_below(addresses, end) > 0;
}

static bool rule_holds(struct gct_rule rule, const struct gct_event *event,
                       struct gct_needles addresses, struct gct_arithmetic arithmetic)
{
    if (!has_field(event, rule.field))
        return false;
    uint64_t start = event->as.values[rule.field].u;
    /* A range whose extent was not recorded still has its start. */
    if (rule.test == GCT_RULE_EQ || !has_field(event, rule.other))
        return rule.test != GCT_RULE_AT && gct_needles_within(addresses, start, start);

    uint64_t other = event->as.values[rule.other].u;
    if (rule.test == GCT_RULE_AT)
        return gct_needles_within(addresses, wrapped(start + other, arithmetic),
                                  wrapped(start + other, arithmetic));
    if (rule.test == GCT_RULE_SPAN)
        return other > start && gct_needles_within(addresses, start, other - 1);
    if (arithmetic.word_bits > 0)
        return in_int_sized_range(start, (int32_t)other, addresses, arithmetic);
    /* Likewise an object of size 0, which is one of unknown size, and one of a negative size. */
    uint64_t beyond_start = (int64_t)other > 0 ? other - 1 : 0;
    uint64_t last = beyond_start > UINT64_MAX - start ? UINT64_MAX : start + beyond_start;
    return gct_needles_within(addresses, start, last);
}

const struct gct_rule *gct_match_rule(const struct gct_schema *schema,
                                      const struct gct_event *event, struct gct_needles addresses,
                                      struct gct_arithmetic arithmetic)
{
    for (unsigned i = 0; i < schema->rule_count; i++)
        if (rule_holds(schema->rules[i], event, addresses, arithmetic))
            return &schema->rules[i];
    return NULL;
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
