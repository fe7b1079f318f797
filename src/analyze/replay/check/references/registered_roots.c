/* Follows the events that register roots and describe their sources. */
#include "analyze/replay/check/references/registered_roots.h"

void gct_registered_roots_init(struct gct_registered_roots *ranges)
{
    *ranges = (struct gct_registered_roots){.weak_sources = g_hash_table_new(NULL, NULL)};
    gct_range_set_init(&ranges->set, g_free);
}

void gct_registered_roots_clear(struct gct_registered_roots *ranges)
{
    g_hash_table_unref(ranges->weak_sources);
    gct_range_set_clear(&ranges->set);
}

static void add(struct gct_registered_roots *ranges, struct gct_registered_range range)
{
    gct_range_set_remove_overlapping(&ranges->set, range.extent);
    if (range.extent.size == 0)
        return;
    gct_range_set_add(&ranges->set, g_memdup2(&range, sizeof range));
    uint64_t first = range.extent.start / GCT_ROOT_PAGE_BYTES;
    uint64_t last = (gct_range_end(range.extent) - 1) / GCT_ROOT_PAGE_BYTES;
    for (uint64_t page = first; page <= last && page - first < GCT_ROOT_PAGES; page++)
        ranges->has_page[page % GCT_ROOT_PAGES] = true;
}

void gct_registered_roots_apply(struct gct_registered_roots *ranges, const struct gct_event *event)
{
    if (event->kind == GCT_EV_root_source) {
        const struct gct_root_source_fields *source = &event->as.root_source;
        if (source->weak || source->conditional)
            g_hash_table_add(ranges->weak_sources, GCT_KEY(source->source));
    } else if (event->kind == GCT_EV_root_unregister) {
        gct_range_set_remove_overlapping(&ranges->set,
                                         gct_range_of(event->as.root_unregister.start, 1));
    } else {
        const struct gct_root_register_fields *added = &event->as.root_register;
        add(ranges, (struct gct_registered_range){gct_range_of(added->start, added->size),
                                                  added->source, event->entry});
    }
}
