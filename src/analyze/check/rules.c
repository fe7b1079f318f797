#include "analyze/check/rules.h"

#define IDENTITY GCT_EV_alloc, GCT_EV_copy, GCT_EV_empty
#define SURVIVAL IDENTITY, GCT_EV_pin, GCT_EV_mark
#define BIRTHS GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded
#define SCANS GCT_EV_scan_process_reference, GCT_EV_scan_root
#define MAX_KINDS 8

/* The lists end at GCT_EV_NONE. */
static const struct rule {
    const char *name;
    enum gct_kind promised[MAX_KINDS];
    bool needs_spaces;
    enum gct_kind occasions[MAX_KINDS]; /* it has work only if one of these occurs */
} rules[GCT_INVARIANTS] = {
    [GCT_NO_OVERLAP] = {"no-overlap", {GCT_EV_empty}, false, {BIRTHS, GCT_EV_copy}},
    [GCT_MOVED_ONCE] = {"moved-once", {IDENTITY}, false, {GCT_EV_copy}},
    [GCT_PINNED_STAYS] = {"pinned-stays", {IDENTITY}, false, {GCT_EV_copy}},
    [GCT_STAGED_PINNED] = {"staged-pinned", {SURVIVAL}, true, {GCT_EV_pin_stage}},
    [GCT_LIVE_NOT_FREED] = {"live-not-freed", {SURVIVAL}, true, {GCT_EV_empty}},
    [GCT_REACHED_SURVIVES] = {"reached-survives", {SURVIVAL}, true, {SCANS}},
    [GCT_GRAY_SCANNED] = {"gray-scanned",
                          {GCT_EV_gray_enqueue, GCT_EV_gray_dequeue, GCT_EV_scan_begin},
                          false,
                          {GCT_EV_gray_enqueue, GCT_EV_gray_dequeue}},
    [GCT_REMEMBERED_SCANNED] = {"remembered-scanned",
                                {SURVIVAL, GCT_EV_scan_process_reference},
                                true,
                                {GCT_EV_wbarrier, GCT_EV_global_remset}},
    [GCT_NO_DANGLING] = {"no-dangling",
                         {IDENTITY},
                         false,
                         {GCT_EV_wbarrier, SCANS, GCT_EV_dislink_add, GCT_EV_dislink_update}},
    [GCT_NO_MISSING_REMSET] = {"no-missing-remset", {0}, false, {GCT_EV_missing_remset}},
    [GCT_KNOWN_OBJECT] = {"known-object",
                          {IDENTITY},
                          false,
                          {GCT_EV_copy, GCT_EV_pin, GCT_EV_mark, GCT_EV_scan_begin, GCT_EV_cement,
                           GCT_EV_cleanup, GCT_EV_scan_process_reference}},
    [GCT_WEAK_FOLLOWS] = {"weak-follows",
                          {IDENTITY, GCT_EV_dislink_add, GCT_EV_dislink_update,
                           GCT_EV_dislink_remove},
                          false,
                          {GCT_EV_dislink_add, GCT_EV_dislink_update}},
    [GCT_MARKED_ONCE] = {"marked-once", {IDENTITY}, false, {GCT_EV_mark}},
    [GCT_SWEPT_IN_TIME] = {"swept-in-time", {SURVIVAL}, true, {GCT_EV_collection_begin}},
    [GCT_BLOCKS] = {"blocks",
                    {GCT_EV_empty, GCT_EV_block_alloc, GCT_EV_block_free},
                    false,
                    {GCT_EV_block_alloc, GCT_EV_block_free, GCT_EV_block_set_state}},
    [GCT_PHASES] = {"phases", {IDENTITY}, false, {BIRTHS, GCT_EV_copy, GCT_EV_mark}},
};

const char *gct_invariant_name(enum gct_invariant rule)
{
    return rules[rule].name;
}

/* The names of those kinds that are not in `present`, after `opening`. */
static GString *list_absent(const char *opening, const enum gct_kind *kinds, const bool *present,
                            const gct_reader *reader)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < MAX_KINDS && kinds[i] != GCT_EV_NONE; i++)
        if (!present[kinds[i]])
            g_string_append_printf(list, "%s%s", list->len ? ", " : opening,
                                   gct_reader_event_type(reader, kinds[i])->name);
    return list;
}

char *gct_invariant_lacks(enum gct_invariant rule, const struct gct_terms *terms,
                          const gct_reader *reader)
{
    GString *reason = list_absent("the trace does not promise every ", rules[rule].promised,
                                  terms->promised, reader);
    if (rules[rule].needs_spaces && !terms->has_spaces)
        g_string_append(reason, reason->len ? ", and declares no heap_space"
                                            : "the trace declares no heap_space");
    return g_string_free(reason, reason->len == 0);
}

char *gct_invariant_idled(enum gct_invariant rule, const bool seen[GCT_KIND_LIMIT],
                          const gct_reader *reader)
{
    const enum gct_kind *occasions = rules[rule].occasions;
    for (size_t i = 0; i < MAX_KINDS && occasions[i] != GCT_EV_NONE; i++)
        if (seen[occasions[i]])
            return NULL;
    return g_string_free(list_absent("nothing to check: no ", occasions, seen, reader), FALSE);
}
