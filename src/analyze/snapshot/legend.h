/* What explains the numbers in a trace's snapshots: its types, fields and roots. Types have the
 * same numbers, and equal texts are the same pointer, in all snapshots of the trace. */
#ifndef GCT_ANALYZE_SNAPSHOT_LEGEND_H
#define GCT_ANALYZE_SNAPSHOT_LEGEND_H

#include "analyze/scan.h"

typedef struct gct_legend gct_legend;

enum gct_hold {
    GCT_HOLD_STRONG,
    GCT_HOLD_CONDITIONAL, /* holds only what no strong root does */
    GCT_HOLD_WEAK
};

struct gct_root {
    const char *kind;  /* such as "static" */
    const char *label; /* such as "static Hub.Instance" */
    uint32_t object;   /* in its graph */
    enum gct_hold hold;
    bool pins;
    bool is_transient; /* a stack, which holds whatever its thread happens to be working on */
    bool is_static;
    bool is_doubtful;
};

gct_legend *gct_legend_load(const struct gct_subject *subject);
void gct_legend_free(gct_legend *legend);

/* Addresses are reused, so the calls below answer for the snapshot between these entries. */
void gct_legend_turn_to(gct_legend *legend, uint64_t first_entry, uint64_t last_entry);

/* All of a snapshot_root but its `object`. */
struct gct_root gct_legend_root(gct_legend *legend, const struct gct_event *event);

/* For an object that some root must hold; see stale_roots.h. */
struct gct_root gct_legend_guessed_root(gct_legend *legend);

/* Vtables of the same name are one type. One without a name is called by its address. */
uint32_t gct_legend_type(gct_legend *legend, uint64_t vtable);
uint32_t gct_legend_type_count(const gct_legend *legend);
const char *gct_legend_type_name(const gct_legend *legend, uint32_t type);

/* Whether the collector takes any word for a pointer, so that many roots on a stack are stale. */
bool gct_legend_is_conservative(const gct_legend *legend);

bool gct_legend_has_fields(const gct_legend *legend);
/* NULL if it has no name. */
const char *gct_legend_field(const gct_legend *legend, uint64_t vtable, uint64_t offset);

#endif
