/* The finding about what the last whole heap snapshot holds. */
#include "report/findings/topics.h"

void gct_find_heap_contents(struct gct_finding_writer writer, const gct_snapshot_results *heap)
{
    const struct gct_snapshot *snapshot = heap->chosen;
    if (!gct_has_chosen_graph(heap) || snapshot->objects == 0)
        return;
    struct gct_cell number = GCT_CELL(ID, u, snapshot->number);
    struct gct_cell bytes = GCT_CELL(BYTES, u, snapshot->bytes);
    const struct gct_heap_type *top =
        &g_array_index(heap->contents->types, struct gct_heap_type, 0);
    double share = (double)top->objects.bytes / (double)MAX(snapshot->bytes, 1);
    g_autofree char *shot = g_strdup_printf("--shot %" G_GUINT32_FORMAT, snapshot->number);
    if (snapshot->flaw)
        GCT_ADD_FINDING(writer, GCT_TONE_WARNING,
                        GCT_STEP(writer, "See what it holds, and what it lacks.", "heap", shot,
                                 NULL, GCT_IN_WHOLE_TRACE),
                        "No snapshot is whole. Snapshot {} holds at least {}.", number, bytes);
    else
        GCT_ADD_FINDING(writer, GCT_TONE_PLAIN,
                        GCT_STEP(writer, "See what keeps the objects of that type alive.", "why",
                                 shot, top->name, GCT_IN_WHOLE_TRACE),
                        "Snapshot {} holds {}. The top type is {}, with {}.", number, bytes,
                        gct_text_cell(top->name), GCT_CELL(FRACTION, f, share));
}
