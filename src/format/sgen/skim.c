#include "format/sgen/skim.h"

static bool add_probe(struct gct_sgen_probe *probe, unsigned *count, uint8_t offset)
{
    if (*count == GCT_SGEN_PROBES)
        return false;
    for (unsigned i = (*count)++; i < GCT_SGEN_PROBES; i++)
        probe->addresses[i] = offset;
    return true;
}

static const struct gct_sgen_slot *slot_of(const struct gct_sgen_form *form, unsigned index)
{
    for (unsigned i = 0; i < form->slot_count; i++)
        if (form->slots[i].index == index)
            return &form->slots[i];
    return NULL;
}

/* False if the probes cannot stand for all of the entry's tests. */
static bool plan_probe(struct gct_sgen_probe *probe, const struct gct_sgen_form *form,
                       const struct gct_schema *schema, const gct_filter *filter)
{
    unsigned count = 0;
    for (unsigned i = 0; filter->addresses->len > 0 && i < schema->rule_count; i++) {
        struct gct_rule rule = schema->rules[i];
        const struct gct_sgen_slot *start = slot_of(form, rule.field);
        if (rule.test == GCT_RULE_SPAN || rule.test == GCT_RULE_AT || !start ||
            !add_probe(probe, &count, start->offset))
            return false;
        if (rule.test == GCT_RULE_IN) {
            const struct gct_sgen_slot *size = slot_of(form, rule.other);
            probe->size = size->offset;
            probe->reach_mask =
                (size->bytes == 8 ? UINT64_MAX : UINT32_MAX) - (GCT_SIEVE_REACH - 1);
        }
    }
    for (unsigned i = 0; filter->vtables->len > 0 && i < form->slot_count; i++)
        if (schema->type.fields[form->slots[i].index].type == GCT_FIELD_VTABLE &&
            !add_probe(probe, &count, form->slots[i].offset))
            return false;
    return true;
}

void gct_sgen_skimmer_init(struct gct_sgen_skimmer *skimmer, const struct gct_sgen_codec *codec,
                           const struct gct_schema *schemas, const gct_filter *filter,
                           const bool needed[256])
{
    *skimmer = (struct gct_sgen_skimmer){0};
    for (size_t byte = 0; byte < 256; byte++) {
        const struct gct_sgen_form *form = &codec->forms[byte];
        const struct gct_schema *schema = &schemas[form->kind];
        if (form->bytes == 0 || needed[byte])
            continue;
        if (filter && gct_filter_wants_kind(filter, form->kind, schema)) {
            if (!gct_filter_tests_kind(filter, form->kind) ||
                codec->variant.order == GCT_SGEN_BIG ||
                !plan_probe(&skimmer->probes[byte], form, schema, filter))
                continue;
            skimmer->sieve = filter->sieve;
        }
        skimmer->steps[byte] = form->bytes;
    }
}

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* No branch depends on an entry's kind, so the time is that of finding the next entry. An unwanted
 * kind probes its own first bytes, which costs a needless decoding at worst. */
static inline const uint8_t *skim(const struct gct_sgen_skimmer *skimmer, const uint8_t *sieve,
                                  const uint8_t *next, const uint8_t *limit, uint64_t *entries)
{
    uint64_t count = 0;
    for (; next < limit; count++) {
        size_t step = skimmer->steps[*next];
        const struct gct_sgen_probe *probe = &skimmer->probes[*next];
        if (step == 0)
            break;
        if (sieve) {
            uint64_t doubt = word_at(next + probe->size) & probe->reach_mask;
#pragma GCC unroll 3
            for (size_t i = 0; i < GCT_SGEN_PROBES; i++)
                doubt |= sieve[gct_sieve_cell(word_at(next + probe->addresses[i]))];
            if (doubt)
                break;
        }
        next += step;
    }
    *entries += count;
    return next;
}

const uint8_t *gct_sgen_skim(const struct gct_sgen_skimmer *skimmer, const uint8_t *next,
                             const uint8_t *limit, uint64_t *entries)
{
    return skimmer->sieve ? skim(skimmer, skimmer->sieve, next, limit, entries)
                          : skim(skimmer, NULL, next, limit, entries);
}
