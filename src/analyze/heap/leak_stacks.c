/* Adds up samples by stack, and then merges the stacks that have the same methods. */
#include "analyze/heap/leak_stacks.h"

#include "trace/sites.h"

static void clear_item(void *item)
{
    g_clear_pointer(&((struct gct_leak_stack *)item)->frames, g_ptr_array_unref);
}

struct gct_leak_stacks gct_leak_stacks_new(void)
{
    struct gct_leak_stacks stacks = {.list = gct_keyed_array_new(sizeof(struct gct_leak_stack))};
    g_array_set_clear_func(stacks.list.items, clear_item);
    return stacks;
}

void gct_leak_stacks_add(struct gct_leak_stacks *stacks, uint64_t stack, uint64_t size,
                         uint64_t weight)
{
    struct gct_leak_stack *item = gct_keyed_item(&stacks->list, stack);
    item->stack = stack;
    item->count += size > 0 ? (double)weight / (double)size : 1;
    item->bytes += (double)weight;
    stacks->is_estimated |= weight != size;
}

static void name_stack(struct gct_leak_stack *item, const gct_names *names)
{
    item->site = gct_site_location(names, item->stack);
    item->frames = gct_shown_frames(names, item->stack, GCT_MAX_SHOWN_FRAMES);
    guint site = 0;
    g_ptr_array_find(item->frames, item->site, &site);
    guint most = site + GCT_FRAMES_FROM_SITE;
    item->has_more_frames = item->frames->len > most;
    g_ptr_array_set_size(item->frames, (gint)CLAMP(item->frames->len, 1, most));
}

static int compare_lines(const struct gct_location *a, const struct gct_location *b)
{
    int order = g_strcmp0(gct_name_of(a), gct_name_of(b));
    if (order != 0 || !a)
        return order;
    order = g_strcmp0(a->file, b->file);
    return order ? order : gct_order(a->line, b->line);
}

static int compare_names(const void *left, const void *right)
{
    const struct gct_leak_stack *a = left;
    const struct gct_leak_stack *b = right;
    int order = compare_lines(a->site, b->site);
    order = order ? order : gct_order(a->frames->len, b->frames->len);
    for (guint i = 0; order == 0 && i < a->frames->len; i++)
        order = compare_lines(a->frames->pdata[i], b->frames->pdata[i]);
    return order ? order : a->has_more_frames - b->has_more_frames;
}

static int compare_bytes(const void *left, const void *right)
{
    double a = ((const struct gct_leak_stack *)left)->bytes;
    double b = ((const struct gct_leak_stack *)right)->bytes;
    return gct_order_doubles(b, a);
}

/* The list must be sorted by site, and then by line. */
static const struct gct_location *heaviest_site(const struct gct_leak_stacks *stacks)
{
    struct weighed {
        const struct gct_location *location;
        double bytes;
    } heaviest = {0}, site = {0}, line = {0};
    double most_on_a_line = 0;
    for (guint i = 0; i < stacks->list.items->len; i++) {
        const struct gct_leak_stack *item = gct_leak_stack_at(stacks, i);
        if (gct_name_of(site.location) != gct_name_of(item->site))
            site.bytes = most_on_a_line = 0;
        if (!gct_is_same_line(line.location, item->site))
            line = (struct weighed){item->site, 0};
        site.bytes += item->bytes;
        line.bytes += item->bytes;
        if (line.bytes >= most_on_a_line) {
            most_on_a_line = line.bytes;
            site.location = item->site;
        }
        heaviest = site.bytes > heaviest.bytes ? site : heaviest;
    }
    return heaviest.location;
}

void gct_leak_stacks_finish(struct gct_leak_stacks *stacks, const gct_names *names)
{
    guint count = stacks->list.items->len;
    for (guint i = 0; i < count; i++)
        name_stack(gct_leak_stack_at(stacks, i), names);
    g_array_sort(stacks->list.items, compare_names);
    for (guint i = count; i-- > 1;) {
        struct gct_leak_stack *item = gct_leak_stack_at(stacks, i);
        if (compare_names(item - 1, item) != 0)
            continue;
        item[-1].count += item->count;
        item[-1].bytes += item->bytes;
        item->bytes = 0;
        count--;
    }
    /* The merged items have no bytes, so the sort puts them last, where they are cut off. */
    stacks->site = heaviest_site(stacks);
    g_array_sort(stacks->list.items, compare_bytes);
    g_array_set_size(stacks->list.items, count);
}
