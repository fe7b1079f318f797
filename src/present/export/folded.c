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
    for (; stack->method; stack = stack->caller)
        frames[count++] = texts->pdata[stack->method->index];
    while (count-- > 0)
        g_string_append_c(g_string_append(line, frames[count]), count > 0 ? ';' : ' ');
}

void gct_export_folded(const struct gct_export *export, const gct_weights *weights)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < weights->frames->all->len; i++)
        g_ptr_array_add(texts,
                        frame_text(((struct gct_method *)weights->frames->all->pdata[i])->name));
    struct gct_counts stacks; /* of all threads together */
    gct_counts_init(&stacks);
    for (guint i = 0; i < weights->all->len; i++) {
        const struct gct_weight *weight = weights->all->pdata[i];
        uint64_t amount = weights->weighing == GCT_WEIGH_CPU ? weight->count : weight->amount;
        if (amount > 0)
            gct_counts_add(&stacks, (struct gct_count){.where = weight->stack, .amount = amount});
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
