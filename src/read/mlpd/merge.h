/* Merges the records of a set of buffers in the order of their places.
 *
 * A source is a sequence of records whose times never go back. Usually it is a whole buffer, but a
 * buffer that steps back in time is split into several sources. The sources form a heap, and the
 * one with the earliest place is the leader. A buffer is in memory only during its span of time. */
#ifndef GCT_READ_MLPD_MERGE_H
#define GCT_READ_MLPD_MERGE_H

#include "read/mlpd/calls.h"
#include "read/mlpd/threads.h"

struct gct_mlpd_source {
    struct gct_mlpd_place place; /* no remaining record comes before this */
    struct gct_mlpd_decoder in;  /* decodes the part that is in memory */
    GByteArray *bytes;           /* NULL until the source is first read */
    uint64_t bytes_end;          /* the offset of `in.end` */
    uint64_t end;
    uint64_t last_time;
    uint64_t entries_left;         /* only gct_mlpd_merge_skip_to keeps this up to date */
    struct gct_mlpd_thread thread; /* the caller caches the thread here; at first it has expired */
};

struct gct_mlpd_merge {
    const struct gct_mlpd_capture *capture;
    bool follows_methods;
    GPtrArray *buffers; /* the caller adds the buffers, in the order of their starts */
    guint next_buffer;
    GPtrArray *heap; /* of sources, with the leader first */
    size_t held_bytes;
    struct gct_mlpd_record record; /* the record that was taken last */
    uint32_t entries;              /* how many events that record has */
};

void gct_mlpd_merge_init(struct gct_mlpd_merge *merge, const struct gct_mlpd_capture *capture);
void gct_mlpd_merge_clear(struct gct_mlpd_merge *merge);

/* Returns a place that no remaining record precedes. */
struct gct_mlpd_place gct_mlpd_merge_place(const struct gct_mlpd_merge *merge);

/* Returns the leader, or NULL if no source has a record before *limit. Lowers *limit to the first
 * place at which another source may have a record. */
struct gct_mlpd_source *gct_mlpd_merge_lead(struct gct_mlpd_merge *merge,
                                            struct gct_mlpd_place *limit);

/* If the leader's next record comes before `limit`, takes it and sets the source's place. Otherwise
 * returns false, and the source must not be used until gct_mlpd_merge_lead returns it again. */
bool gct_mlpd_merge_take(struct gct_mlpd_merge *merge, struct gct_mlpd_source *source,
                         struct gct_mlpd_place limit);

/* Takes calls from several sources, for as long as their threads alternate after a few calls each.
 * Otherwise it is like gct_mlpd_take_calls, but ignores the sink's thread. */
size_t gct_mlpd_merge_take_calls(struct gct_mlpd_merge *merge, uint64_t before_time,
                                 const struct gct_mlpd_sink *sink);

/* Drops the records before `limit`, and returns how many events they have. It reads only the
 * buffers whose span of time includes `limit`. Use a merge either with this function or with those
 * above, and never with both. */
uint64_t gct_mlpd_merge_skip_to(struct gct_mlpd_merge *merge, struct gct_mlpd_place limit);

#endif
