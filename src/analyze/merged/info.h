/* What `info` finds in many traces, added up by name. One trace is reduced to the same struct,
 * which does not refer to the trace, and that is added to the total. */
#ifndef GCT_ANALYZE_MERGED_INFO_H
#define GCT_ANALYZE_MERGED_INFO_H

#include "analyze/profile/unsampled.h"
#include "analyze/search/info.h"
#include "trace/processes.h"

struct gct_info_totals {
    uint64_t events;
    uint64_t late_events;
    bool has_heap_size;
    uint64_t peak_heap_bytes; /* the largest of any one process */
    uint64_t file_bytes;
    uint64_t block_bytes;
};

struct gct_named_count {
    char *name; /* NULL for the threads that have none */
    uint64_t count;
};

typedef struct {
    struct gct_info_totals totals;
    uint64_t lost_by_family[GCT_FAMILY_LIMIT];
    gct_unsampled *unsampled; /* by the threads' names */
    bool knows_unsampled;

    /* The rest is private. */
    GHashTable *kinds; /* both are sets of struct gct_named_count */
    GHashTable *threads;
    GHashTable *by_process;
    GStringChunk *thread_names;
} gct_merged_info;

struct gct_info_totals gct_totals_of_info(const struct gct_context *context, const gct_info *info);

gct_merged_info *gct_merged_info_new(void);
void gct_merged_info_free(gct_merged_info *merged);

gct_merged_info *gct_reduce_info(const struct gct_context *context, const gct_info *info,
                                 const gct_unsampled *unsampled);
void gct_merged_info_add(gct_merged_info *merged, const gct_merged_info *added,
                         const struct gct_process *process);

/* Each returns a new array of pointers to struct gct_named_count, with the most events first. */
GPtrArray *gct_merged_kinds(const gct_merged_info *merged);
GPtrArray *gct_merged_threads(const gct_merged_info *merged);

const struct gct_info_totals *gct_info_of_process(const gct_merged_info *merged,
                                                  const struct gct_process *process);

#endif
