/* Adds up samples by stack, and then merges the stacks that have the same methods. */
#include "analyze/heap/leak_stacks.h"

#include "trace/sites.h"

#define MAX_FRAMES 16U

static void clear_item(void *item)
{
    g_strfreev(((struct gct_leak_stack *)item)->frames);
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

static char *without_signature(const char *method)
{
    const char *signature = g_str_has_suffix(method, ")") ? g_strrstr(method, " (") : NULL;
    return signature ? g_strndup(method, (size_t)(signature - method)) : g_strdup(method);
}

static void name_stack(struct gct_leak_stack *item, const gct_names *names)
{
    item->site = gct_site_of(names, item->stack);
    item->frames = g_new0(char *, MAX_FRAMES + 1);
    size_t count = 0;
    for (struct gct_frame frame = {.caller = item->stack};
         !item->has_more_frames && gct_names_frame(names, frame.caller, &frame);) {
        if (gct_is_wrapper(&frame))
            continue;
        if (count < MAX_FRAMES)
            item->frames[count++] =
                without_signature(frame.method ? frame.method : GCT_UNKNOWN_SITE);
        else
            item->has_more_frames = true;
    }
    if (count == 0)
        item->frames[0] = g_strdup(GCT_UNKNOWN_SITE);
}

static int compare_names(const void *left, const void *right)
{
    const struct gct_leak_stack *a = left;
    const struct gct_leak_stack *b = right;
    int order = g_strcmp0(a->site, b->site);
    for (size_t i = 0; order == 0 && i < MAX_FRAMES; i++)
        order = g_strcmp0(a->frames[i], b->frames[i]);
    return order ? order : a->has_more_frames - b->has_more_frames;
}

static int compare_bytes(const void *left, const void *right)
{
    double a = ((const struct gct_leak_stack *)left)->bytes;
    double b = ((const struct gct_leak_stack *)right)->bytes;
    return gct_order_doubles(b, a);
}

/* The list must be sorted by site. */
static const char *heaviest_site(const struct gct_leak_stacks *stacks)
{
    const char *heaviest = NULL;
    double most = 0;
    double bytes = 0;
    for (guint i = 0; i < stacks->list.items->len; i++) {
        const struct gct_leak_stack *item = gct_leak_stack_at(stacks, i);
        bytes = item->bytes + (i > 0 && item[-1].site == item->site ? bytes : 0);
        if (bytes > most) {
            most = bytes;
            heaviest = item->site;
        }
    }
    return heaviest;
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
