/* Keeps the line tables of the compiled code; see code_index.h. */
#include "code_index.h"

#include "call_instructions.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <stdlib.h>

struct gct_mono_variant {
    struct gct_mono_code code;
    MonoMethod *method;
    bool is_built; /* even if that has failed */
    struct gct_mono_line_table table;
    struct gct_mono_variant *alternative; /* the next variant under the same key */
    struct gct_mono_variant *next;
};

static struct gct_pair key_of(MonoMethod *method, bool is_shared)
{
    if (!is_shared)
        return (struct gct_pair){(uintptr_t)method, 0};
    return (struct gct_pair){(uintptr_t)mono_class_get_image(mono_method_get_class(method)),
                             mono_method_get_token(method)};
}

static struct gct_mono_variant *first_variant(const struct gct_mono_code_index *index,
                                              struct gct_pair key)
{
    return (void *)(uintptr_t)gct_pair_table_get(&index->first, key);
}

static const struct gct_mono_line_table *table_of(struct gct_mono_variant *variant)
{
    if (!variant->is_built)
        gct_mono_build_line_table(&variant->table, variant->code.symbols, variant->code.info);
    variant->is_built = true;
    return &variant->table;
}

/* Leaves out a variant that adds nothing. Comparing the variants of a method builds their tables.
 * That must not wait, because Mono may just have freed the sequence points of one, and could give
 * their memory to those of another method. Returns whether it has joined other variants. */
static bool link_variant(struct gct_mono_code_index *index, struct gct_mono_variant *added)
{
    struct gct_pair key = key_of(added->method, added->code.is_shared);
    added->alternative = first_variant(index, key);
    for (struct gct_mono_variant *known = added->alternative; known; known = known->alternative)
        if (known->method == added->method && gct_mono_same_lines(table_of(known), table_of(added)))
            return false;
    gct_pair_table_put(&index->first, key, (uintptr_t)added);
    index->has_shared |= added->code.is_shared;
    return added->alternative != NULL;
}

bool gct_mono_index_code(struct gct_mono_code_index *index, struct gct_mono_code code,
                         bool builds_table)
{
    struct gct_mono_variant *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (struct gct_mono_variant){
        .code = code, .method = mono_jit_info_get_method(code.info), .next = index->all};
    index->all = added;
    if (builds_table)
        table_of(added);
    return link_variant(index, added);
}

void gct_mono_forget_code(struct gct_mono_code_index *index, const void *owner)
{
    gct_pair_table_clear(&index->first);
    for (struct gct_mono_variant **link = &index->all; *link;) {
        struct gct_mono_variant *variant = *link;
        if (variant->code.domain == owner || variant->code.symbols == owner) {
            *link = variant->next;
            gct_mono_clear_line_table(&variant->table);
            free(variant);
        } else {
            link_variant(index, variant);
            link = &variant->next;
        }
    }
}

static bool has_method(const struct gct_mono_variant *variant, const MonoMethod *method)
{
    while (variant && variant->method != method)
        variant = variant->alternative;
    return variant != NULL;
}

/* A caller's offset is that of the last byte of its call, which rules out most other variants. */
static bool could_run(const struct gct_mono_variant *variant, uint32_t offset,
                      enum gct_mono_activity activity)
{
    const uint8_t *start = mono_jit_info_get_code_start(variant->code.info);
    return offset < (uint32_t)mono_jit_info_get_code_size(variant->code.info) &&
           (activity == GCT_MONO_RUNNING || offset < GCT_MONO_MAX_CALL_BYTES ||
            gct_mono_may_follow_call(start + offset + 1));
}

struct gct_mono_line *gct_mono_line_of_frame(struct gct_mono_code_index *index, MonoMethod *method,
                                             uint32_t offset, enum gct_mono_activity activity,
                                             bool *runs_shared_code)
{
    struct gct_mono_variant *variant = first_variant(index, key_of(method, false));
    if (!variant && index->has_shared)
        variant = first_variant(index, key_of(method, true));
    *runs_shared_code = !has_method(variant, method);
    struct gct_mono_line *line = NULL;
    for (; variant; variant = variant->alternative) {
        if (*runs_shared_code ? !could_run(variant, offset, activity) : variant->method != method)
            continue;
        /* Mono discards the code of a second compilation, and its table is usually unreadable. */
        if (table_of(variant)->range_count == 0)
            continue;
        struct gct_mono_line *found = gct_mono_find_line(&variant->table, offset, activity);
        if (!found || (line && (found->number != line->number || found->file != line->file)))
            return NULL;
        line = found;
    }
    return line;
}
