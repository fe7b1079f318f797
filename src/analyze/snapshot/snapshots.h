/* The heap snapshots of a trace, and what they share. Each stage builds on the one before:
 *
 *     snapshots.h    where they are, and whether they are whole
 *     graph.h        one snapshot's objects, references and roots, in memory
 *     census.h       its totals by type
 *     paths.h        a shortest path from a root to each object; shapes.h groups those
 *     dominators.h   what each object, or each group of objects, retains */
#ifndef GCT_ANALYZE_SNAPSHOT_SNAPSHOTS_H
#define GCT_ANALYZE_SNAPSHOT_SNAPSHOTS_H

#include "analyze/scan.h"
#include "analyze/snapshot/legend.h"
#include "analyze/table.h"

enum gct_snapshot_flaw {
    GCT_SNAPSHOT_WHOLE,
    GCT_SNAPSHOT_NO_END,
    GCT_SNAPSHOT_NO_BEGIN,
    GCT_SNAPSHOT_EVENTS_MISSING,
    GCT_SNAPSHOT_TOO_LARGE,
    GCT_SNAPSHOT_CUT_BY_LIMIT,    /* the size limit has left a part of its contents */
    GCT_SNAPSHOT_REMOVED_BY_LIMIT /* it has left none */
};

struct gct_snapshot {
    uint32_t number;      /* in the whole trace, from 0 */
    uint64_t first_entry; /* of its snapshot_begin */
    uint64_t last_entry;  /* of its snapshot_end */
    uint64_t time_ns;
    uint64_t pause_entry; /* where the world stopped for it; else its first entry */
    /* Reading its graph or its census can show a flaw that the list did not, and sets it here. */
    enum gct_snapshot_flaw flaw;
    bool has_totals;
    struct gct_snapshot_totals_fields totals;
    char missing_roots[160]; /* what it lacks the roots of, or "" */
};

struct gct_snapshots {
    const struct gct_subject *subject;
    GArray *list;       /* of struct gct_snapshot: those that begin in the scope, in order */
    uint32_t in_trace;  /* in or out of the scope */
    gct_legend *legend; /* NULL if the list is empty */
};

/* It reads no objects. The subject must outlive the result. */
struct gct_snapshots *gct_snapshots_find(const struct gct_subject *subject);
void gct_snapshots_free(struct gct_snapshots *snapshots);
typedef struct gct_snapshots gct_snapshots;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_snapshots, gct_snapshots_free)

static inline struct gct_snapshot *gct_snapshot_at(const gct_snapshots *snapshots, guint index)
{
    return &g_array_index(snapshots->list, struct gct_snapshot, index);
}

#define GCT_LAST_SHOT UINT64_MAX

/* The one with this number, or the last. In place of a last one that the size limit has not kept
 * whole, it is the last whole one, if there is any. NULL if the list lacks it, or if the limit has
 * removed all its contents. */
struct gct_snapshot *gct_snapshots_choose(const gct_snapshots *snapshots, uint64_t number);

/* The first whole one, if the size limit has not kept the first whole; otherwise the first. */
struct gct_snapshot *gct_snapshots_choose_first(const gct_snapshots *snapshots);

/* How many of the list the size limit has not kept whole. */
guint gct_snapshots_lost_to_limit(const gct_snapshots *snapshots);

#define GCT_LIMIT_ADVICE "a larger `record --limit` keeps more"

/* Adds one notice on all of those, if there are any. */
void gct_snapshots_tell_of_limit(const gct_snapshots *snapshots, struct gct_result *result);

/* Adds that notice if gct_snapshots_choose gives a whole snapshot in place of the last. */
void gct_snapshots_tell_of_choice(const gct_snapshots *snapshots, uint64_t number,
                                  struct gct_result *result);

/* Why the list lacks it, or how to record some: a sentence, to be freed. */
char *gct_snapshots_explain_lack(const gct_snapshots *snapshots, uint64_t number);

/* A few words on the flaw; NULL if it is whole. */
const char *gct_snapshot_flaw_text(const struct gct_snapshot *snapshot);

#endif
