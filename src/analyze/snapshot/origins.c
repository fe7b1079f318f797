#include "analyze/snapshot/origins.h"

#include "analyze/sites.h"

#define MAX_FRAMES 10U

static void clear_origin(void *origin)
{
    g_free(((struct gct_origin *)origin)->frames);
}

struct gct_origins gct_origins_new(void)
{
    GArray *list = g_array_new(FALSE, TRUE, sizeof(struct gct_origin));
    g_array_set_clear_func(list, clear_origin);
    return (struct gct_origins){.stacks = gct_numbering_new(), .list = list};
}

void gct_origins_clear(struct gct_origins *origins)
{
    gct_numbering_clear(&origins->stacks);
    g_array_unref(origins->list);
}

static struct gct_origin *origin_at(const struct gct_origins *origins, guint index)
{
    return &g_array_index(origins->list, struct gct_origin, index);
}

void gct_origins_add(struct gct_origins *origins, const struct gct_birth *birth)
{
    uint32_t number = gct_number(&origins->stacks, birth->stack);
    if (number == origins->list->len)
        g_array_set_size(origins->list, number + 1);
    struct gct_origin *origin = origin_at(origins, number);
    origin->stack = birth->stack;
    origin->count += birth->size > 0 ? (double)birth->weight / (double)birth->size : 1;
    origin->bytes += (double)birth->weight;
    origins->is_estimated |= birth->weight != birth->size;
}

static void append_without_signature(GString *text, const char *method)
{
    const char *signature = g_str_has_suffix(method, ")") ? g_strrstr(method, " (") : NULL;
    g_string_append_len(text, method, signature ? signature - method : -1);
}

static char *describe(const gct_names *names, uint64_t stack)
{
    GString *text = g_string_new(NULL);
    size_t count = 0;
    for (struct gct_frame frame = {stack, NULL};
         count <= MAX_FRAMES && gct_names_frame(names, frame.caller, &frame);) {
        if (gct_rank_site(frame.method) == GCT_SITE_WRAPPER)
            continue;
        const char *method = frame.method ? frame.method : "(unknown)";
        g_string_append(text, count > 0 ? " <- " : "");
        append_without_signature(text, count++ < MAX_FRAMES ? method : "...");
    }
    return g_string_free(count > 0 ? text : g_string_assign(text, "(unknown)"), FALSE);
}

static int compare_texts(const void *left, const void *right)
{
    const struct gct_origin *a = left;
    const struct gct_origin *b = right;
    int order = g_strcmp0(a->site, b->site);
    return order ? order : g_strcmp0(a->frames, b->frames);
}

static int compare_bytes(const void *left, const void *right)
{
    double a = ((const struct gct_origin *)left)->bytes;
    double b = ((const struct gct_origin *)right)->bytes;
    return (a < b) - (a > b);
}

/* Each site's stacks must be together. */
static const char *heaviest_site(const struct gct_origins *origins)
{
    const char *heaviest = NULL;
    double most = 0;
    double bytes = 0;
    for (guint i = 0; i < origins->list->len; i++) {
        const struct gct_origin *origin = origin_at(origins, i);
        bytes = origin->bytes + (i > 0 && origin[-1].site == origin->site ? bytes : 0);
        if (bytes > most) {
            most = bytes;
            heaviest = origin->site;
        }
    }
    return heaviest;
}

void gct_origins_settle(struct gct_origins *origins, const gct_names *names)
{
    for (guint i = 0; i < origins->list->len; i++) {
        struct gct_origin *origin = origin_at(origins, i);
        origin->site = gct_site_of(names, origin->stack);
        origin->frames = describe(names, origin->stack);
    }
    g_array_sort(origins->list, compare_texts);
    guint count = origins->list->len;
    for (guint i = count; i-- > 1;) {
        struct gct_origin *origin = origin_at(origins, i);
        if (compare_texts(origin - 1, origin) != 0)
            continue;
        origin[-1].count += origin->count;
        origin[-1].bytes += origin->bytes;
        origin->bytes = 0;
        count--;
    }
    origins->site = heaviest_site(origins);
    g_array_sort(origins->list, compare_bytes);
    g_array_set_size(origins->list, count);
}
