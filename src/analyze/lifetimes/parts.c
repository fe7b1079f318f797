/* Judges each origin alone, and then pools the origins of each part and judges those together. */
#include "analyze/lifetimes/parts.h"

#include "trace/sites.h"

/* Frames that lie deeper than this below the site do not tell parts apart. */
#define MAX_INNER_FRAMES 16U

static uint32_t number_pair(struct gct_numbering *numbering, uint32_t number, const void *text)
{
    return gct_number(numbering, gct_pair_key(number, gct_number(numbering, (uintptr_t)text)));
}

/* Returns a number that stands for the origin's type, its site, and the frames in between. */
static uint32_t number_call_path(struct gct_numbering *numbering, const gct_names *names,
                                 const struct gct_sample_origin *origin, const char *site)
{
    uint32_t number = number_pair(numbering, number_pair(numbering, 1, origin->type), site);
    struct gct_frame frame = {.caller = origin->stack};
    for (unsigned depth = 0; depth < MAX_INNER_FRAMES &&
                             gct_names_frame(names, frame.caller, &frame) && frame.method != site;
         depth++)
        if (!gct_is_wrapper(&frame))
            number = number_pair(numbering, number, frame.method);
    return number;
}

/* Where no references between types are known, parts are joined by how near their stacks meet. A
 * library's frames would push the program's own apart, so those stacks are taken from their sites.
 */
static uint64_t skip_to_site(const gct_lifetimes *lifetimes, uint64_t stack)
{
    const gct_names *names = lifetimes->context->names;
    const struct gct_location *site = gct_site_location(names, stack);
    if (!site || !gct_types_have_sites(names) || gct_knows_type_references(lifetimes))
        return stack;
    for (struct gct_frame frame; gct_names_frame(names, stack, &frame) && frame.location != site;)
        stack = frame.caller;
    return stack;
}

struct gct_near_frames gct_near_frames_of(const gct_lifetimes *lifetimes, uint64_t stack)
{
    const gct_names *names = lifetimes->context->names;
    struct gct_near_frames near = {0};
    size_t count = 0;
    struct gct_frame frame = {.caller = skip_to_site(lifetimes, stack)};
    for (unsigned depth = 0; depth < 2 * GCT_NEAR_FRAMES && count < GCT_NEAR_FRAMES &&
                             gct_names_frame(names, frame.caller, &frame);
         depth++)
        if (frame.location && !gct_is_wrapper(&frame))
            near.functions[count++] = frame.location->function;
    return near;
}

static void clear_part(void *part)
{
    g_array_unref(((struct gct_part *)part)->origins);
}

static int compare_growth(const void *left, const void *right)
{
    double a = ((const struct gct_part *)left)->survival.growth;
    double b = ((const struct gct_part *)right)->survival.growth;
    return gct_order_doubles(b, a);
}

GArray *gct_parts_of(const gct_lifetimes *lifetimes)
{
    const gct_names *names = lifetimes->context->names;
    struct gct_numbering call_paths = gct_numbering_new();
    g_auto(gct_keyed_array) parts = gct_keyed_array_new(sizeof(struct gct_part));
    g_array_set_clear_func(parts.items, clear_part);
    for (uint32_t index = 0; index < lifetimes->origins->len; index++) {
        const struct gct_sample_origin *origin = gct_origin_at(lifetimes, index);
        struct gct_survival alone = gct_survival_of(lifetimes, &index, 1);
        if (alone.live.bytes == 0)
            continue;
        /* One constructor may serve a leak and a cache alike, and only its callers differ. */
        const char *site = gct_name_of(gct_site_beyond_constructors(names, origin->stack));
        uint32_t call_path = number_call_path(&call_paths, names, origin, site);
        bool stands_alone = alone.is_buffer || (alone.trend > GCT_TREND_STEADY &&
                                                alone.sample_count >= GCT_MIN_SAMPLES_ALONE);
        struct gct_part *part = gct_keyed_item(
            &parts, stands_alone ? gct_pair_key(GCT_NONE, index)
                                 : gct_pair_key(call_path, MIN(alone.trend, GCT_TREND_UNCLEAR)));
        bool is_new = !part->origins;
        if (is_new)
            *part = (struct gct_part){.type = origin->type,
                                      .site = site,
                                      .call_path = call_path,
                                      .origins = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
        /* Until the pool is judged, `survival` is that of the origin which has grown most. */
        if (is_new || alone.growth > part->survival.growth) {
            part->vtable = origin->vtable;
            part->stack = origin->stack;
            part->survival = alone;
        }
        g_array_append_val(part->origins, index);
    }
    gct_numbering_clear(&call_paths);
    for (guint i = 0; i < parts.items->len; i++) {
        struct gct_part *part = &g_array_index(parts.items, struct gct_part, i);
        part->near = gct_near_frames_of(lifetimes, part->stack);
        if (part->origins->len > 1)
            part->survival =
                gct_survival_of(lifetimes, (const void *)part->origins->data, part->origins->len);
    }
    g_array_sort(parts.items, compare_growth);
    return g_steal_pointer(&parts.items);
}

GArray *gct_samples_of(const gct_lifetimes *lifetimes, const struct gct_part *part)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < part->origins->len; i++) {
        const struct gct_sample_origin *origin =
            gct_origin_at(lifetimes, g_array_index(part->origins, uint32_t, i));
        for (uint32_t k = origin->first_sample; k < origin->first_sample + origin->sample_count;
             k++)
            g_array_append_val(samples, k);
    }
    return samples;
}

bool gct_is_made_by_class(const struct gct_part *part, const char *type)
{
    for (unsigned i = 0; part->near.functions[i]; i++)
        if (gct_is_method_of(part->near.functions[i], type))
            return true;
    return false;
}
