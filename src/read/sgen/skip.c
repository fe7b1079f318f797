/* Builds the table that says which entries can be skipped, and has the loop that skips them. */
#include "read/sgen/skip.h"

#include "base/unaligned.h"

static bool add_key(struct gct_sgen_keys *keys, unsigned *count, uint8_t offset)
{
    if (*count == GCT_SGEN_MAX_KEYS)
        return false;
    for (unsigned i = (*count)++; i < GCT_SGEN_MAX_KEYS; i++)
        keys->addresses[i] = offset;
    return true;
}

static const struct gct_sgen_slot *slot_of(const struct gct_sgen_form *form, unsigned index)
{
    for (unsigned i = 0; i < form->slot_count; i++)
        if (form->slots[i].index == index)
            return &form->slots[i];
    return NULL;
}

/* Returns false if testing keys cannot replace all the match rules of this kind. */
static bool find_keys(struct gct_sgen_keys *keys, const struct gct_sgen_form *form,
                      const struct gct_schema *schema, const gct_filter *filter)
{
    unsigned count = 0;
    for (unsigned i = 0; filter->addresses->len > 0 && i < schema->rule_count; i++) {
        struct gct_rule rule = schema->rules[i];
        const struct gct_sgen_slot *start = slot_of(form, rule.field);
        if (rule.test == GCT_RULE_SPAN || rule.test == GCT_RULE_AT || !start ||
            !add_key(keys, &count, start->offset))
            return false;
        if (rule.test == GCT_RULE_IN) {
            const struct gct_sgen_slot *size = slot_of(form, rule.other);
            keys->size = size->offset;
            keys->reach_mask =
                (size->bytes == 8 ? UINT64_MAX : UINT32_MAX) - (GCT_PREFILTER_REACH - 1);
        }
    }
    for (unsigned i = 0; filter->vtables->len > 0 && i < form->slot_count; i++)
        if (schema->type.fields[form->slots[i].index].type == GCT_FIELD_VTABLE &&
            !add_key(keys, &count, form->slots[i].offset))
            return false;
    return true;
}

void gct_sgen_skip_table_init(struct gct_sgen_skip_table *skip_table,
                              const struct gct_sgen_codec *codec, const struct gct_schema *schemas,
                              const gct_filter *filter, const bool needed[256])
{
    *skip_table = (struct gct_sgen_skip_table){0};
    for (size_t byte = 0; byte < 256; byte++) {
        const struct gct_sgen_form *form = &codec->forms[byte];
        const struct gct_schema *schema = &schemas[form->kind];
        if (form->bytes == 0 || needed[byte])
            continue;
        if (filter && gct_filter_wants_kind(filter, form->kind, schema)) {
            if (!gct_filter_tests_kind(filter, form->kind) ||
                codec->variant.order == GCT_SGEN_BIG ||
                !find_keys(&skip_table->keys[byte], form, schema, filter))
                continue;
            skip_table->prefilter = filter->prefilter;
        }
        skip_table->steps[byte] = form->bytes;
    }
}

/* No branch depends on an entry's kind, so the loop is as fast as it can find the next entry. The
 * keys of an unwanted kind have offset 0. Testing those bytes is pointless, but at worst it causes
 * an entry to be decoded needlessly. */
static inline const uint8_t *skip(const struct gct_sgen_skip_table *skip_table,
                                  const uint8_t *prefilter, const uint8_t *next,
                                  const uint8_t *limit, uint64_t *entries)
{
    uint64_t count = 0;
    for (; next < limit; count++) {
        size_t step = skip_table->steps[*next];
        const struct gct_sgen_keys *keys = &skip_table->keys[*next];
        if (step == 0)
            break;
        if (prefilter) {
            uint64_t may_hit = gct_word_at(next + keys->size) & keys->reach_mask;
#pragma GCC unroll 3
            for (size_t i = 0; i < GCT_SGEN_MAX_KEYS; i++)
                may_hit |= prefilter[gct_prefilter_cell(gct_word_at(next + keys->addresses[i]))];
            if (may_hit)
                break;
        }
        next += step;
    }
    *entries += count;
    return next;
}

const uint8_t *gct_sgen_skip(const struct gct_sgen_skip_table *skip_table, const uint8_t *next,
                             const uint8_t *limit, uint64_t *entries)
{
    return skip_table->prefilter ? skip(skip_table, skip_table->prefilter, next, limit, entries)
                                 : skip(skip_table, NULL, next, limit, entries);
}
