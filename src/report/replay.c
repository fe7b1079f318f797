/* Names collections for the user, and says why a replay stopped early. */
#include "report/replay.h"

#include "report/notice.h"

#include <inttypes.h>

char *gct_name_collection(const struct gct_guarantees *guarantees,
                          struct gct_collection_id collection)
{
    if (!collection.is_known)
        return g_strdup("the collection under way");
    if (!guarantees->has_generations || guarantees->oldest_generation == 0)
        return g_strdup_printf("collection %" PRId64, collection.index);
    if (guarantees->oldest_generation > 1)
        return g_strdup_printf("collection %" PRId64 " of generation %u", collection.index,
                               collection.generation);
    return g_strdup_printf("%s %" PRId64, collection.generation > 0 ? "major" : "minor",
                           collection.index);
}

char *gct_name_position(const struct gct_guarantees *guarantees, struct gct_cycle_position position)
{
    if (!position.collection.is_known)
        return NULL;
    g_autofree char *name = gct_name_collection(guarantees, position.collection);
    return g_strconcat(position.is_after ? "after " : "", name, NULL);
}

void gct_add_replay_notices(const struct gct_replay_totals *totals, struct gct_result *result)
{
    if (totals->next_process_entry > 0)
        GCT_ADD_NOTICE(result, NEXT_PROCESS, GCT_CELL(ID, u, totals->next_process_entry));
    if (totals->has_tiny_objects)
        GCT_ADD_NOTICE(result, TINY_OBJECTS, GCT_CELL(COUNT, u, GCT_GRANULE_BYTES));
}
