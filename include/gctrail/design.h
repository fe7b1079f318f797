/* The words in which a collector describes its design. The `collector_design` event stores these
 * numbers, so they never change. A collector passes them to gct_declare_design, which is in
 * <gctrail/collector.h>. */
#ifndef GCTRAIL_DESIGN_H
#define GCTRAIL_DESIGN_H

/* Which objects a collection moves. */
enum gct_moves {
    GCT_MOVES_NOTHING,
    GCT_MOVES_SOME, /* a survivor may move or stay, as with compaction and evacuation */
    /* Every survivor is copied, unless it is pinned or lies in a space that is not `moving`. */
    GCT_MOVES_SURVIVORS
};

/* What makes an object old. */
enum gct_ageing {
    GCT_NO_GENERATIONS,
    GCT_AGE_BY_SPACE,    /* it has the generation of the `heap_space` in which it lies */
    GCT_AGE_BY_SURVIVAL, /* it is old once it has survived a collection, as with sticky marks */
    GCT_AGE_BY_PROMOTION /* it is young until a `promote` event names it */
};

/* The colour of an object that is allocated while the collector is marking. */
enum gct_birth_colour {
    GCT_BORN_UNSTATED, /* the program never runs during marking, or the colour varies */
    GCT_BORN_BLACK,    /* it survives that collection without a mark */
    GCT_BORN_WHITE     /* it dies in that collection unless it is marked */
};

/* What the write barrier is for. A collector with several barriers joins them with `|`. */
enum gct_barrier {
    GCT_BARRIER_NONE = 0,
    GCT_BARRIER_GENERATIONAL = 1, /* it remembers old objects that point to young ones */
    /* During marking, it marks the new value or has the holder scanned again. */
    GCT_BARRIER_INCREMENTAL_UPDATE = 2,
    GCT_BARRIER_SNAPSHOT = 4 /* during marking, it marks the value that is overwritten */
};

#endif
