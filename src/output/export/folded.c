/* Writes weighted stacks in the folded format that flame graph tools read. Each stack is one line:
 * its frames from the outermost on, separated by semicolons, and then its weight. */
#include "analyze/profile/counts.h"
#include "output/export/export.h"
#include "report/cell_text.h"

#include <string.h>

static char *frame_text(const char *name)
{
    GString *text = g_string_new(*name ? NULL : GCT_UNKNOWN_SITE);
    gct_append_inert(text, name);
    g_strdelimit(text->str, ";", ',');
    /* Tools would read a name that ends in a space and a number as having a weight of its own, as
     * in a differential flame graph. */
    char *space = strrchr(g_strchomp(text->str), ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
    return g_string_free(text, FALSE);
}

static void append_stack(GString *line, const GPtrArray *texts, const struct gct_stack *stack)
{
    const char *frames[GCT_MAX_EXPORTED_FRAMES];
    size_t count = 0;
    for (; stack->method && count < GCT_MAX_EXPORTED_FRAMES; stack = stack->caller)
        frames[count++] = texts->pdata[stack->method->index];
    while (count-- > 0)
        g_string_append_c(g_string_append(line, frames[count]), count > 0 ? ';' : ' ');
}

static guint hash_innermost(const void *data)
{
    const struct gct_stack *stack = data;
    guint hash = 0;
    for (size_t i = 0; i < GCT_MAX_EXPORTED_FRAMES; i++, stack = stack->caller)
        hash = hash * 1000003U + stack->method->index;
    return hash;
}

static gboolean have_same_innermost(const void *left, const void *right)
{
    const struct gct_stack *a = left;
    const struct gct_stack *b = right;
    for (size_t i = 0; i < GCT_MAX_EXPORTED_FRAMES; i++, a = a->caller, b = b->caller)
        if (a->method != b->method)
            return FALSE;
    return TRUE;
}

/* Deep stacks that differ only in the frames that are cut off must share one line. This returns the
 * first stack that had the same line as `stack`. */
static const struct gct_stack *first_with_same_line(GHashTable *deep, struct gct_stack *stack)
{
    if (stack->depth < GCT_MAX_EXPORTED_FRAMES)
        return stack;
    const struct gct_stack *first = g_hash_table_lookup(deep, stack);
    if (!first)
        g_hash_table_add(deep, stack);
    return first ? first : stack;
}

static const char *name_of(const struct gct_method *frame)
{
    return frame->name;
}

void gct_export_folded(const struct gct_export *export, struct gct_measured_stacks stacks)
{
    /* The frames are those of the tables of `cpu` and of `allocs --by site`. */
    g_autoptr(gct_stack_tree) tree = gct_relabel_stacks(
        stacks.tree, stacks.measure == GCT_MEASURE_CPU ? gct_function_name : name_of);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < tree->methods->all->len; i++)
        g_ptr_array_add(texts,
                        frame_text(((struct gct_method *)tree->methods->all->pdata[i])->name));
    struct gct_counts lines; /* the weight of each stack, on all threads together */
    gct_counts_init(&lines);
    g_autoptr(GHashTable) deep = g_hash_table_new(hash_innermost, have_same_innermost);
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        uint64_t amount = stacks.measure == GCT_MEASURE_CPU ? weight->count : weight->amount;
        if (amount > 0)
            gct_counts_add(&lines,
                           (struct gct_count){.where = first_with_same_line(deep, weight->stack),
                                              .amount = amount});
    }
    gct_counts_sort(&lines);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < lines.all->len && !ferror_unlocked(export->file); i++) {
        const struct gct_count *count = gct_count_at(&lines, i);
        append_stack(g_string_truncate(line, 0), texts, count->where);
        gct_append_exact(line, GCT_CELL(COUNT, u, count->amount));
        fputs_unlocked(g_string_append_c(line, '\n')->str, export->file);
    }
    gct_counts_clear(&lines);
}
