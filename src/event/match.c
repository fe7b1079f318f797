/* Applies the match rules of an event's schema to the event's fields. */
#include "event/match.h"

#include "base/sorted.h"

static size_t count_up_to(struct gct_sorted_values sorted, uint64_t value)
{
    return gct_count_keys_up_to(sorted.values, sorted.count, sizeof *sorted.values, value);
}

size_t gct_count_values_below(struct gct_sorted_values sorted, uint64_t value)
{
    return value == 0 ? 0 : count_up_to(sorted, value - 1);
}

bool gct_any_value_within(struct gct_sorted_values sorted, uint64_t first, uint64_t last)
{
    size_t count = count_up_to(sorted, last);
    return count > 0 && sorted.values[count - 1] >= first;
}

static bool has_field(const struct gct_event *event, unsigned field)
{
    return (event->present >> field) & 1;
}

static uint64_t wrapped(uint64_t sum, struct gct_arithmetic arithmetic)
{
    return arithmetic.word_bits == 32 ? (uint32_t)sum : sum;
}

/* Mono's readers add a negative size like any other, so such a range matches almost every address
 * or almost none. This function does the same, only so that our output equals theirs. It does not
 * copy their mistake with a valid range that crosses the sign bit. */
static bool in_int_sized_range(uint64_t start, int32_t size, struct gct_sorted_values addresses,
                               struct gct_arithmetic arithmetic)
{
    uint64_t end = start + (uint64_t)(int64_t)size;
    if (size >= 0)
        return size > 0 &&
               gct_any_value_within(addresses, start, end < start ? UINT64_MAX : end - 1);
    end = wrapped(end, arithmetic);
    uint64_t bias = arithmetic.is_signed ? 1ULL << (arithmetic.word_bits - 1) : 0;
    if ((end ^ bias) <= (start ^ bias))
        return false;
    if (start < end)
        return gct_any_value_within(addresses, start, end - 1);
    return gct_any_value_within(addresses, start, UINT64_MAX) ||
           gct_count_values_below(addresses, end) > 0;
}

static bool rule_holds(struct gct_rule rule, const struct gct_event *event,
                       struct gct_sorted_values addresses, struct gct_arithmetic arithmetic)
{
    if (!has_field(event, rule.field))
        return false;
    uint64_t start = event->as.values[rule.field].u;
    /* If the trace lacks the size or the end of a range, the start of the range can still match. */
    if (rule.test == GCT_RULE_EQ || !has_field(event, rule.other))
        return rule.test != GCT_RULE_AT && gct_any_value_within(addresses, start, start);

    uint64_t other = event->as.values[rule.other].u;
    if (rule.test == GCT_RULE_AT)
        return gct_any_value_within(addresses, wrapped(start + other, arithmetic),
                                    wrapped(start + other, arithmetic));
    if (rule.test == GCT_RULE_SPAN)
        return other > start && gct_any_value_within(addresses, start, other - 1);
    if (arithmetic.word_bits > 0)
        return in_int_sized_range(start, (int32_t)other, addresses, arithmetic);
    /* A size of 0 means that the size is unknown. Such an object matches only at its start, and so
     * does one with a negative size. */
    uint64_t beyond_start = (int64_t)other > 0 ? other - 1 : 0;
    uint64_t last = beyond_start > UINT64_MAX - start ? UINT64_MAX : start + beyond_start;
    return gct_any_value_within(addresses, start, last);
}

const struct gct_rule *gct_match_rule(const struct gct_schema *schema,
                                      const struct gct_event *event,
                                      struct gct_sorted_values addresses,
                                      struct gct_arithmetic arithmetic)
{
    for (unsigned i = 0; i < schema->rule_count; i++)
        if (rule_holds(schema->rules[i], event, addresses, arithmetic))
            return &schema->rules[i];
    return NULL;
}

bool gct_match_vtable(const struct gct_schema *schema, const struct gct_event *event,
                      struct gct_sorted_values vtables)
{
    for (unsigned i = 0; i < schema->type.field_count; i++)
        if (schema->type.fields[i].type == GCT_FIELD_VTABLE && has_field(event, i) &&
            gct_any_value_within(vtables, event->as.values[i].u, event->as.values[i].u))
            return true;
    return false;
}
