/* The table of what each rule needs from a trace. */
#include "analyze/replay/check/rules.h"

#define IDENTITY GCT_EV_alloc, GCT_EV_copy, GCT_EV_empty
#define SURVIVAL IDENTITY, GCT_EV_pin, GCT_EV_mark
#define ALLOCATIONS GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded
#define STORES GCT_EV_wbarrier, GCT_EV_store
#define SCANS GCT_EV_scan_process_reference, GCT_EV_scan_root

/* A list of kinds ends at GCT_EV_NONE, unless it is full. */
static const struct requirements {
    enum gct_kind promised[GCT_MAX_RULE_KINDS]; /* all of these must be promised */
    bool needs_spaces;
    bool needs_overwrites;
    enum gct_kind checked[GCT_MAX_RULE_KINDS]; /* at least one of these must occur */
    unsigned barriers;              /* if this is not 0, a declared design must have one of these */
    enum gct_kind promised_or_seen; /* this kind, if any, needs a promise unless it occurs */
} rules[GCT_CHECK_RULES] = {
    [GCT_NO_OVERLAP] = {{GCT_EV_empty}, false, .checked = {ALLOCATIONS, GCT_EV_copy}},
    [GCT_MOVED_ONCE] = {{IDENTITY}, false, .checked = {GCT_EV_copy}},
    [GCT_PINNED_STAYS] = {{IDENTITY}, false, .checked = {GCT_EV_copy}},
    [GCT_STAGED_PINNED] = {{SURVIVAL}, true, .checked = {GCT_EV_pin_stage}},
    [GCT_LIVE_NOT_FREED] = {{SURVIVAL}, true, .checked = {GCT_EV_empty, GCT_EV_free}},
    [GCT_REACHED_SURVIVES] = {{SURVIVAL}, true, .checked = {SCANS}},
    [GCT_GRAY_SCANNED] = {{GCT_EV_gray_enqueue, GCT_EV_gray_dequeue, GCT_EV_scan_begin},
                          false,
                          .checked = {GCT_EV_gray_enqueue, GCT_EV_gray_dequeue}},
    [GCT_REMEMBERED_SCANNED] = {{SURVIVAL, GCT_EV_scan_process_reference},
                                true,
                                .checked = {STORES, GCT_EV_global_remset},
                                .barriers = GCT_BARRIER_GENERATIONAL},
    [GCT_NO_DANGLING] = {{IDENTITY},
                         false,
                         .checked = {STORES, SCANS, GCT_EV_use, GCT_EV_dislink_add,
                                     GCT_EV_dislink_update}},
    [GCT_NO_MISSING_REMSET] = {{0}, false, .checked = {GCT_EV_missing_remset}},
    [GCT_KNOWN_OBJECT] = {{IDENTITY},
                          false,
                          .checked = {GCT_EV_copy, GCT_EV_pin, GCT_EV_mark, GCT_EV_scan_begin,
                                      GCT_EV_cement, GCT_EV_cleanup,
                                      GCT_EV_scan_process_reference}},
    [GCT_WEAK_FOLLOWS] = {{IDENTITY, GCT_EV_dislink_add, GCT_EV_dislink_remove},
                          false,
                          .checked = {GCT_EV_dislink_add, GCT_EV_dislink_update}},
    [GCT_MARKED_ONCE] = {{IDENTITY}, false, .checked = {GCT_EV_mark}},
    [GCT_SWEPT_IN_TIME] = {{SURVIVAL}, true, .checked = {GCT_EV_collection_begin}},
    [GCT_BLOCKS] = {{GCT_EV_empty, GCT_EV_block_alloc, GCT_EV_block_free},
                    false,
                    .checked = {GCT_EV_block_alloc, GCT_EV_block_free, GCT_EV_block_set_state}},
    [GCT_PHASES] = {{IDENTITY}, false, .checked = {ALLOCATIONS, GCT_EV_copy, GCT_EV_mark}},
    [GCT_REACHABLE_ALIVE] = {{IDENTITY},
                             false,
                             .checked = {GCT_EV_walk_reference, GCT_EV_snapshot_root,
                                         GCT_EV_snapshot_reference}},
    [GCT_BARRIER_HONOURED] = {{SURVIVAL},
                              true,
                              .checked = {STORES},
                              .barriers = GCT_BARRIER_INCREMENTAL_UPDATE | GCT_BARRIER_SNAPSHOT},
    [GCT_SLOT_CURRENT] = {{IDENTITY}, false, .checked = {STORES}, .needs_overwrites = true},
    [GCT_ROOT_HOLDS] = {{IDENTITY}, false, .checked = {GCT_EV_root_register}},
    [GCT_HANDLE_HOLDS] = {{IDENTITY},
                          false,
                          .checked = {GCT_EV_handle_created},
                          .promised_or_seen = GCT_EV_handle_freed},
    [GCT_EPHEMERON_HOLDS] = {{SURVIVAL}, true, .checked = {GCT_EV_ephemeron_ref}},
    [GCT_FREED_ONCE] = {{IDENTITY}, false, .checked = {GCT_EV_free}},
    [GCT_FINALIZED_FIRST] = {{IDENTITY},
                             false,
                             .checked = {GCT_EV_finalizer_queue, GCT_EV_finalizer_begin}},
};

/* Lists those of `kinds` that are not `present`. Returns whether any of them is present. */
static bool list_missing(struct gct_rule_coverage *coverage, const enum gct_kind *kinds,
                         const bool *present)
{
    bool has_any = false;
    for (size_t i = 0; i < GCT_MAX_RULE_KINDS && kinds[i] != GCT_EV_NONE; i++) {
        if (present[kinds[i]])
            has_any = true;
        else
            coverage->missing[coverage->missing_count++] = kinds[i];
    }
    return has_any;
}

struct gct_rule_coverage gct_coverage_of_rule(enum gct_check_rule rule,
                                              const struct gct_guarantees *guarantees,
                                              const bool has_kind[GCT_KIND_LIMIT])
{
    const struct requirements *needs = &rules[rule];
    if (needs->barriers && guarantees->design.is_declared &&
        !(needs->barriers & guarantees->design.barriers))
        return (struct gct_rule_coverage){.status = GCT_RULE_LACKS_BARRIER};
    struct gct_rule_coverage coverage = {
        GCT_RULE_LACKS_GUARANTEES,
        .lacks_spaces = needs->needs_spaces && !guarantees->has_spaces,
        .lacks_overwrites = needs->needs_overwrites && !guarantees->logs_overwrites,
    };
    list_missing(&coverage, needs->promised, guarantees->promised);
    enum gct_kind wanted = needs->promised_or_seen;
    if (wanted != GCT_EV_NONE && !guarantees->promised[wanted] && !has_kind[wanted])
        coverage.missing[coverage.missing_count++] = wanted;
    if (coverage.missing_count > 0 || coverage.lacks_spaces || coverage.lacks_overwrites)
        return coverage;
    coverage.status = GCT_RULE_LACKS_EVENTS;
    if (!list_missing(&coverage, needs->checked, has_kind))
        return coverage;
    return (struct gct_rule_coverage){.status = GCT_RULE_APPLIES};
}
