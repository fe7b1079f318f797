/* Groups frames into functions, taking those that say the most first. */
#include "analyze/merged/functions.h"

#include <string.h>

enum detail { NAME_ONLY, WITH_FILE, WITH_START_LINE };

static enum detail detail_of(const struct gct_location *at)
{
    if (!at->file)
        return NAME_ONLY;
    return at->start_line > 0 && !at->is_generated ? WITH_START_LINE : WITH_FILE;
}

/* Returns the set of the functions' names that one path has at several first lines. */
static GHashTable *find_namesakes(const gct_name_pool *pool)
{
    GHashTable *namesakes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) first_lines =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < pool->names->len; i++) {
        const struct gct_pooled_name *own =
            ((const struct gct_pooled_name *)pool->names->pdata[i])->own;
        const struct gct_location *at = own ? &own->location : NULL;
        if (!at || detail_of(at) != WITH_START_LINE ||
            (g_str_has_suffix(at->function, ")") && strstr(at->function, " (")))
            continue;
        char *key = g_strdup_printf("%p %p", (const void *)at->function, (const void *)at->file);
        guint other = GPOINTER_TO_UINT(g_hash_table_lookup(first_lines, key));
        if (other > 0 && other != at->start_line)
            g_hash_table_add(namesakes, (void *)at->function);
        g_hash_table_insert(first_lines, key, GUINT_TO_POINTER(at->start_line));
    }
    return namesakes;
}

/* Returns what a function is known by, at this level of detail. The caller frees it. */
static char *key_of(const struct gct_pooled_name *name, enum detail detail, bool has_namesake)
{
    const struct gct_location *at = &name->location;
    return g_strdup_printf("%d %p %p %p %u", detail, (const void *)name->process,
                           (const void *)at->function, detail ? (const void *)at->file : NULL,
                           detail == WITH_START_LINE && has_namesake ? at->start_line : 0);
}

/* Notes that frames with less detail could belong to the function. */
static void offer(GHashTable *candidates, const struct gct_pooled_name *function, bool by_name_too)
{
    for (int detail = (int)detail_of(&function->location) - 1; detail >= !by_name_too; detail--) {
        char *key = key_of(function, (enum detail)detail, false);
        g_hash_table_insert(candidates, key,
                            g_hash_table_contains(candidates, key) ? NULL : (void *)function);
    }
}

const struct gct_pooled_name **gct_functions_of_pooled_frames(const gct_name_pool *pool,
                                                              bool by_name_too)
{
    const struct gct_pooled_name **functions =
        g_new0(const struct gct_pooled_name *, pool->names->len);
    /* From a key to the one function that it can mean, or to NULL if there are several. */
    g_autoptr(GHashTable) candidates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) namesakes = find_namesakes(pool);
    for (int detail = WITH_START_LINE; detail >= NAME_ONLY; detail--) {
        for (guint i = 0; i < pool->stacks->len; i++) {
            const struct gct_pooled_stack *stack = pool->stacks->pdata[i];
            /* The stacks that settling has added have no `alike` of their own. */
            const struct gct_pooled_name *frame = stack->alike ? stack->frame->common : NULL;
            if (!frame || functions[stack->frame->index] ||
                (int)detail_of(&frame->location) != detail)
                continue;
            g_autofree char *key =
                key_of(frame, (enum detail)detail,
                       g_hash_table_contains(namesakes, frame->location.function));
            const struct gct_pooled_name *function = g_hash_table_lookup(candidates, key);
            if (!function) {
                function = frame;
                g_hash_table_insert(candidates, g_steal_pointer(&key), (void *)frame);
                offer(candidates, frame, by_name_too);
            }
            functions[stack->frame->index] = function;
        }
    }
    return functions;
}
