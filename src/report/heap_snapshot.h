/* The facts and notices that say which snapshot a result comes from, and what it lacks. */
#ifndef GCT_REPORT_HEAP_SNAPSHOT_H
#define GCT_REPORT_HEAP_SNAPSHOT_H

#include "analyze/heap/results.h"
#include "report/table.h"

/* Describes the snapshot's flaw in a few words. Returns NULL if the snapshot is whole. */
const char *gct_snapshot_flaw_text(const struct gct_snapshot *snapshot);

/* Returns what takes the place of a root, for objects that none reaches. In an incomplete snapshot
 * that does not mean that they have none. NULL stands for a whole snapshot. */
const char *gct_no_root_text(const struct gct_snapshot *snapshot);

/* Adds one notice that says why gct_choose_snapshot found no snapshot for `number`. */
void gct_explain_missing_snapshot(const gct_snapshot_set *set, uint64_t number,
                                  struct gct_result *result);

/* Adds one notice that says why gct_has_chosen_graph is false. */
void gct_explain_missing_graph(const gct_snapshot_results *results, struct gct_result *result);

/* Adds one notice about the snapshots that the size limit has truncated, if there are any. */
void gct_add_truncation_notice(const gct_snapshot_set *set, struct gct_result *result);

/* Adds a notice if the teardown has affected what `chosen` holds, or if it was chosen `by_default`
 * in place of a snapshot of the teardown. */
void gct_add_teardown_notice(const gct_snapshot_set *set, const struct gct_snapshot *chosen,
                             bool by_default, struct gct_result *result);

/* Adds notices about a loaded snapshot's missing roots, guessed roots and inconsistencies. */
void gct_add_snapshot_notices(const struct gct_snapshot *snapshot, struct gct_result *result);

/* Adds the facts and notices with which every result about the chosen snapshot begins. */
void gct_describe_chosen_snapshot(const gct_snapshot_results *results, struct gct_result *result);

/* Adds the facts about the objects that are held ambiguously. */
void gct_add_ambiguity_facts(struct gct_object_total ambiguous, struct gct_result *result);

#endif
