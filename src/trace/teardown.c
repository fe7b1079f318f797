/* Finds the `teardown` event, or counts back from the last full collection. */
#include "trace/teardown.h"

#include <assert.h>

#define NO_TEARDOWN ((struct gct_teardown){UINT64_MAX, UINT64_MAX})

struct gct_teardown_finder gct_teardown_finder_start(const struct gct_context *context,
                                                     gct_filter *filter)
{
    assert(context->traits.teardown_collections <= GCT_MAX_TEARDOWN_COLLECTIONS);
    gct_filter_add_kind(filter, GCT_EV_teardown);
    if (context->traits.teardown_collections > 0) {
        gct_filter_add_kind(filter, GCT_EV_collection_begin);
        gct_filter_add_kind(filter, GCT_EV_context_unload);
    }
    return (struct gct_teardown_finder){
        .context = context, .logged = NO_TEARDOWN, .collections = {NO_TEARDOWN, NO_TEARDOWN}};
}

bool gct_teardown_finder_add(struct gct_teardown_finder *finder, const struct gct_event *event)
{
    struct gct_teardown here = {event->entry, event->time_ns};
    switch (event->kind) {
    case GCT_EV_teardown:
        if (here.entry < finder->logged.entry)
            finder->logged = here;
        return true;
    case GCT_EV_collection_begin:
        if (event->as.collection_begin.generation > 0 && !finder->has_ended) {
            finder->collections[1] = finder->collections[0];
            finder->collections[0] = here;
        }
        return true;
    case GCT_EV_context_unload:
        finder->has_ended |=
            event->as.context_unload.context == 0 && event->as.context_unload.domain == 0;
        return true;
    default:
        return false;
    }
}

struct gct_teardown gct_teardown_found(const struct gct_teardown_finder *finder)
{
    const struct gct_traits *traits = &finder->context->traits;
    if (finder->logged.entry != UINT64_MAX || traits->teardown_collections == 0)
        return finder->logged;
    bool has_ended = traits->teardown_unloads_first_context
                         ? finder->has_ended
                         : gct_reader_info(finder->context->reader)->ending == GCT_ENDING_CLOSED;
    struct gct_teardown first = finder->collections[traits->teardown_collections - 1];
    if (first.entry == UINT64_MAX)
        first = finder->collections[0];
    return has_ended ? first : NO_TEARDOWN;
}
