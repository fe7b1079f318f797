/* A line for each stack: its frames from the outermost, with ; between them, then its weight. */
#include "analyze/profile/counts.h"
#include "present/cell.h"
#include "present/export/export.h"

#include <string.h>

static char *frame_text(const char *name)
{
    GString *text = g_string_new(*name ? NULL : GCT_UNKNOWN_SITE);
    gct_append_inert(text, name);
    g_strdelimit(text->str, ";", ',');
    /* A number after a space would be read as the first weight of a differential graph. */
    char *space = strrchr(g_strchomp(text->str), ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
    return g_string_free(text, FALSE);
}

static void append_stack(GString *line, const GPtrArray *texts, const struct gct_stack *stack)
{
    const char *frames[GCT_MAX_WEIGHED_FRAMES];
    size_t count = 0;
    for (; stack->method && count < GCT_MAX_WEIGHED_FRAMES; stack = stack->caller)
        frames[count++] = texts->pdata[stack->method->index];
    while (count-- > 0)
        g_string_append_c(g_string_append(line, frames[count]), count > 0 ? ';' : ' ');
}

static guint hash_innermost(const void *data)
{
    const struct gct_stack *stack = data;
    guint hash = 0;
    for (size_t i = 0; i < GCT_MAX_WEIGHED_FRAMES; i++, stack = stack->caller)
        hash = hash * 1000003U + stack->method->index;
    return hash;
}

static gboolean have_same_innermost(const void *left, const void *right)
{
    const struct gct_stack *a = left;
    const struct gct_stack *b = right;
    for (size_t i = 0; i < GCT_MAX_WEIGHED_FRAMES; i++, a = a->caller, b = b->caller)
        if (a->method != b->method)
            return FALSE;
    return TRUE;
}

/* Deep stacks that differ only in the frames that are cut off make one line. */
static const struct gct_stack *first_with_same_line(GHashTable *deep, struct gct_stack *stack)
{
    if (stack->depth < GCT_MAX_WEIGHED_FRAMES)
        return stack;
    const struct gct_stack *first = g_hash_table_lookup(deep, stack);
    if (!first)
        g_hash_table_add(deep, stack);
    return first ? first : stack;
}

void gct_export_folded(const struct gct_export *export, const gct_weights *weights)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < weights->frames->all->len; i++)
        g_ptr_array_add(texts,
                        frame_text(((struct gct_method *)weights->frames->all->pdata[i])->name));
    struct gct_counts stacks; /* of all threads together */
    gct_counts_init(&stacks);
    g_autoptr(GHashTable) deep = g_hash_table_new(hash_innermost, have_same_innermost);
    for (guint i = 0; i < weights->all->len; i++) {
        const struct gct_weight *weight = weights->all->pdata[i];
        uint64_t amount = weights->weighing == GCT_WEIGH_CPU ? weight->count : weight->amount;
        if (amount > 0)
            gct_counts_add(&stacks,
                           (struct gct_count){.where = first_with_same_line(deep, weight->stack),
                                              .amount = amount});
    }
    gct_counts_sort(&stacks);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < stacks.all->len && !ferror_unlocked(export->file); i++) {
        const struct gct_count *count = stacks.all->pdata[i];
        append_stack(g_string_truncate(line, 0), texts, count->where);
        gct_append_exact(line, GCT_CELL(COUNT, u, count->amount));
        fputs_unlocked(g_string_append_c(line, '\n')->str, export->file);
    }
    gct_counts_clear(&stacks);
}
