/* The name of each rule of `check`. */
#include "report/check_rule_names.h"

const char *const gct_check_rule_names[GCT_CHECK_RULES + 1] = {
    [GCT_NO_OVERLAP] = "no-overlap",
    [GCT_MOVED_ONCE] = "moved-once",
    [GCT_PINNED_STAYS] = "pinned-stays",
    [GCT_STAGED_PINNED] = "staged-pinned",
    [GCT_LIVE_NOT_FREED] = "live-not-freed",
    [GCT_REACHED_SURVIVES] = "reached-survives",
    [GCT_GRAY_SCANNED] = "gray-scanned",
    [GCT_REMEMBERED_SCANNED] = "remembered-scanned",
    [GCT_NO_DANGLING] = "no-dangling",
    [GCT_NO_MISSING_REMSET] = "no-missing-remset",
    [GCT_KNOWN_OBJECT] = "known-object",
    [GCT_WEAK_FOLLOWS] = "weak-follows",
    [GCT_MARKED_ONCE] = "marked-once",
    [GCT_SWEPT_IN_TIME] = "swept-in-time",
    [GCT_BLOCKS] = "blocks",
    [GCT_PHASES] = "phases",
    [GCT_REACHABLE_ALIVE] = "reachable-alive",
    [GCT_BARRIER_HONOURED] = "barrier-honoured",
    [GCT_SLOT_CURRENT] = "slot-current",
    [GCT_ROOT_HOLDS] = "root-holds",
    [GCT_HANDLE_HOLDS] = "handle-holds",
    [GCT_EPHEMERON_HOLDS] = "ephemeron-holds",
    [GCT_FREED_ONCE] = "freed-once",
    [GCT_FINALIZED_FIRST] = "finalized-first",
};
