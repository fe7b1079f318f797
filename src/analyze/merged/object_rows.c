/* Makes the keys of parts, and groups the parts into rows. */
#include "analyze/merged/object_rows.h"

#include "base/numbering.h"
#include "trace/sites.h"

struct gct_sum_key gct_key_of_part(gct_name_pool *pool, const gct_names *names,
                                   enum gct_allocs_by by, const char *type,
                                   struct gct_attribution code)
{
    struct gct_sum_key key = {.type = gct_pool_type(pool, names, type)};
    if (gct_is_by_code(by))
        key.site = gct_pool_location(pool, code.site);
    if (by != GCT_ALLOCS_BY_STACK)
        return key;
    g_autoptr(GPtrArray) frames = gct_shown_frames(names, code.stack, GCT_MAX_SHOWN_FRAMES);
    for (guint i = frames->len; i-- > 0;)
        key.stack = gct_pool_stack(pool, key.stack, gct_pool_frame(pool, frames->pdata[i]));
    if (!key.stack && key.site)
        key.stack = gct_pool_stack(pool, NULL, key.site);
    return key;
}

/* Returns a name that all the lines of a site share. */
static const struct gct_pooled_name *whole_site(gct_name_pool *pool,
                                                const struct gct_pooled_name *line)
{
    const char *name = line ? line->location.name : NULL;
    return name ? gct_pool_location(pool, &(struct gct_location){.name = name, .function = name})
                : NULL;
}

/* This is the rule of gct_group_key_of. */
static struct gct_sum_key key_of_row(gct_name_pool *pool, enum gct_allocs_by by,
                                     struct gct_sum_key part)
{
    if (gct_is_by_code(by) && (by != GCT_ALLOCS_BY_SITE || part.type->is_type_of_site))
        part.type = NULL;
    if (by == GCT_ALLOCS_BY_SITE)
        part.site = whole_site(pool, part.site);
    return part;
}

static struct gct_object_row new_row(enum gct_allocs_by by, const struct gct_sum_key *key,
                                     const struct gct_sum_key *largest)
{
    struct gct_object_row row = {.type = largest->type->location.name,
                                 .frames = by == GCT_ALLOCS_BY_STACK ? g_ptr_array_new() : NULL,
                                 .thread_name = key->thread_name,
                                 .thread = key->thread,
                                 .process = key->process,
                                 .sum = key};
    if (!row.process && key->type)
        row.process = key->type->process;
    for (const struct gct_pooled_stack *stack = key->stack; stack; stack = stack->caller)
        g_ptr_array_add(row.frames, stack->frame ? (void *)&stack->frame->location : NULL);
    return row;
}

/* A trace without lines cannot say which line allocated most, so its part gives way to any other.
 */
static void add_line(struct gct_object_row *row, const struct gct_location *line)
{
    if (!row->site || (!row->site->file && line->file))
        row->site = line;
    else if (line->file)
        row->other_lines++;
}

static int compare_parts(const void *left, const void *right, void *compare)
{
    const struct gct_sum_key *a = *(const struct gct_sum_key *const *)left;
    const struct gct_sum_key *b = *(const struct gct_sum_key *const *)right;
    int order = (*(GCompareFunc *)compare)(a, b);
    return order ? order : g_strcmp0(a->type->location.name, b->type->location.name);
}

static int compare_rows(const void *left, const void *right, void *compare)
{
    const struct gct_object_row *a = left;
    const struct gct_object_row *b = right;
    int order = (*(GCompareFunc *)compare)(a->sum, b->sum);
    order = order ? order : g_strcmp0(a->type, b->type);
    return order ? order : g_strcmp0(gct_name_of(a->site), gct_name_of(b->site));
}

struct gct_object_rows gct_group_parts(gct_name_pool *pool, gct_named_sums *parts,
                                       enum gct_allocs_by by, GCompareFunc part_order,
                                       GCompareFunc row_order)
{
    static const struct gct_sum_type only_key = {sizeof(struct gct_sum_key), NULL, g_free};
    const struct gct_sum_key *first = parts->all->len > 0 ? parts->all->pdata[0] : NULL;
    gct_name_pool_settle(pool, first && first->process);
    gct_named_sums_join_alike(parts);
    g_ptr_array_sort_with_data(parts->all, compare_parts, (void *)&part_order);
    struct gct_object_rows rows = {.all = g_array_new(FALSE, FALSE, sizeof(struct gct_object_row)),
                                   .has_mixed_lines =
                                       by != GCT_ALLOCS_BY_SITE && gct_has_mixed_lines(pool),
                                   .sums = gct_named_sums_new(parts->type)};
    struct gct_numbering indexes = gct_numbering_new();
    g_auto(gct_named_sums) lines = gct_named_sums_new(&only_key);
    for (guint i = 0; i < parts->all->len; i++) {
        const struct gct_sum_key *part = parts->all->pdata[i];
        struct gct_sum_key key = key_of_row(pool, by, *part);
        void *sum = gct_named_sum(&rows.sums, key);
        parts->type->add(sum, part);
        uint32_t index = gct_number(&indexes, (uintptr_t)sum);
        if (index == rows.all->len) {
            struct gct_object_row row = new_row(by, sum, part);
            rows.has_processes |= row.process != NULL;
            rows.has_addresses |= row.process != key.process;
            g_array_append_val(rows.all, row);
        }
        guint line_count = lines.all->len;
        key.site = part->site;
        gct_named_sum(&lines, key);
        if (part->site && lines.all->len > line_count)
            add_line(&g_array_index(rows.all, struct gct_object_row, index), &part->site->location);
    }
    gct_numbering_clear(&indexes);
    g_array_sort_with_data(rows.all, compare_rows, (void *)&row_order);
    return rows;
}

void gct_object_rows_clear(struct gct_object_rows *rows)
{
    for (guint i = 0; rows->all && i < rows->all->len; i++)
        if (gct_object_row_at(rows, i)->frames)
            g_ptr_array_unref(gct_object_row_at(rows, i)->frames);
    g_clear_pointer(&rows->all, g_array_unref);
    gct_named_sums_clear(&rows->sums);
}
