/* Numbers lines and stacks by what they show, and keeps an attribution for each number. */
#include "analyze/profile/attribution.h"

#include "base/numbering.h"
#include "trace/sites.h"

struct record {
    struct gct_attribution attribution; /* first, so that it leads to its record */
    const struct gct_attribution *first_alike;
};

struct gct_attributions {
    const gct_names *names;
    bool by_stack;
    struct gct_numbering values; /* of names, files and lines */
    struct gct_numbering lists;  /* of a list's number and the next value's */
    GHashTable *by_list;         /* owns the attributions */
    gct_keyed_array by_stack_id; /* of pointers to attributions */
    bool separates_generated_code;
};

gct_attributions *gct_attributions_new(const gct_names *names, bool by_stack)
{
    gct_attributions *attributions = g_new(gct_attributions, 1);
    *attributions = (gct_attributions){names,
                                       by_stack,
                                       gct_numbering_new(),
                                       gct_numbering_new(),
                                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                       gct_keyed_array_new(sizeof(void *)),
                                       false};
    return attributions;
}

void gct_attributions_free(gct_attributions *attributions)
{
    gct_keyed_array_clear(&attributions->by_stack_id);
    g_hash_table_unref(attributions->by_list);
    gct_numbering_clear(&attributions->lists);
    gct_numbering_clear(&attributions->values);
    g_free(attributions);
}

void gct_attributions_separate_generated_code(gct_attributions *attributions)
{
    attributions->separates_generated_code = true;
}

const struct gct_attribution *gct_first_alike(const struct gct_attribution *attribution)
{
    return ((const struct record *)attribution)->first_alike;
}

/* Returns the number of the list that `list` becomes with this frame. The empty list is GCT_NONE.
 */
static uint32_t append_frame(gct_attributions *attributions, uint32_t list,
                             const struct gct_location *frame, bool parts_generated)
{
    const struct gct_location *known = frame ? frame : &(const struct gct_location){0};
    const uint64_t values[] = {(uintptr_t)known->name, (uintptr_t)known->file,
                               gct_pair_key(parts_generated && known->is_generated, known->line)};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        list = gct_number(&attributions->lists,
                          gct_pair_key(list, gct_number(&attributions->values, values[i])));
    return list;
}

/* `first_alike` is NULL to look up that one. */
static const struct gct_attribution *find(gct_attributions *attributions,
                                          struct gct_attribution wanted, const GPtrArray *frames,
                                          const struct gct_attribution *first_alike)
{
    bool parts_generated = first_alike != NULL;
    /* The two sorts of list begin differently, so that neither is taken for the other. */
    uint32_t list =
        append_frame(attributions, GCT_NONE - parts_generated, wanted.site, parts_generated);
    for (guint i = 0; frames && i < frames->len; i++)
        list = append_frame(attributions, list, frames->pdata[i], parts_generated);
    struct record *known = g_hash_table_lookup(attributions->by_list, GUINT_TO_POINTER(list));
    if (!known) {
        known = g_new(struct record, 1);
        *known = (struct record){wanted, first_alike ? first_alike : &known->attribution};
        g_hash_table_insert(attributions->by_list, GUINT_TO_POINTER(list), known);
    }
    return &known->attribution;
}

static const struct gct_attribution *intern(gct_attributions *attributions,
                                            struct gct_attribution wanted)
{
    g_autoptr(GPtrArray) frames =
        attributions->by_stack
            ? gct_shown_frames(attributions->names, wanted.stack, GCT_MAX_SHOWN_FRAMES)
            : NULL;
    const struct gct_attribution *alike = find(attributions, wanted, frames, NULL);
    return attributions->separates_generated_code ? find(attributions, wanted, frames, alike)
                                                  : alike;
}

const struct gct_attribution *gct_attribute_to_site(gct_attributions *attributions,
                                                    const struct gct_location *site)
{
    return intern(attributions, (struct gct_attribution){site, 0});
}

const struct gct_attribution *gct_attribute(gct_attributions *attributions, uint64_t vtable,
                                            uint64_t stack)
{
    if (stack == 0)
        return gct_attribute_to_site(attributions,
                                     gct_site_of_vtable(attributions->names, vtable).location);
    const struct gct_attribution **known = gct_keyed_item(&attributions->by_stack_id, stack);
    if (!*known)
        *known =
            intern(attributions,
                   (struct gct_attribution){gct_site_location(attributions->names, stack), stack});
    return *known;
}

struct gct_group_key gct_group_key_of(const gct_names *names, enum gct_allocs_by by,
                                      const char *type, struct gct_attribution code)
{
    if (!gct_is_by_code(by))
        return (struct gct_group_key){.type = type};
    if (by != GCT_ALLOCS_BY_SITE)
        return (struct gct_group_key){.line = code.site, .stack = code.stack};
    bool is_site = gct_site_of_type(names, type).site != NULL;
    return (struct gct_group_key){.type = is_site ? NULL : type, .site = gct_name_of(code.site)};
}

static guint hash_group_key(const void *data)
{
    const struct gct_group_key *key = data;
    uint64_t mixed = (uintptr_t)key->type * 31 + (uintptr_t)key->site;
    mixed = (mixed * 31 + (uintptr_t)key->line) * 31 + key->stack;
    return (guint)(mixed ^ mixed >> 32);
}

static gboolean is_same_group_key(const void *left, const void *right)
{
    const struct gct_group_key *a = left;
    const struct gct_group_key *b = right;
    return a->type == b->type && a->site == b->site && a->line == b->line && a->stack == b->stack;
}

GHashTable *gct_group_table_new(void)
{
    return g_hash_table_new_full(hash_group_key, is_same_group_key, g_free, NULL);
}
