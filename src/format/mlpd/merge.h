/* Merges the records of some buffers by place. Only buffers whose span of time has begun and not
 * ended are in memory. One that steps back in time is merged as its stretches that do not. */
#ifndef GCT_FORMAT_MLPD_MERGE_H
#define GCT_FORMAT_MLPD_MERGE_H

#include "format/mlpd/calls.h"
#include "format/mlpd/threads.h"

/* Reads one such stretch. */
struct gct_mlpd_cursor {
    struct gct_mlpd_place place; /* no record that is left comes before it */
    struct gct_mlpd_decoder in;  /* over the part that is in memory */
    GByteArray *bytes;           /* NULL until it is first read */
    uint64_t bytes_end;          /* the offset of `in.end` */
    uint64_t end;
    uint64_t last_time;
    uint64_t entries_left;         /* kept only by gct_mlpd_merge_skip_to */
    struct gct_mlpd_thread thread; /* for the caller's use; at first it holds until place 0 */
};

struct gct_mlpd_merge {
    const struct gct_mlpd_capture *capture;
    bool follows_methods;
    GPtrArray *buffers; /* for the caller to fill, by their start */
    guint next_buffer;
    GPtrArray *heap; /* of cursors, with the least place first */
    size_t held_bytes;
    struct gct_mlpd_record record; /* the one last taken */
    uint32_t entries;              /* its number of events */
};

void gct_mlpd_merge_init(struct gct_mlpd_merge *merge, const struct gct_mlpd_capture *capture);
void gct_mlpd_merge_clear(struct gct_mlpd_merge *merge);
void gct_mlpd_merge_empty(struct gct_mlpd_merge *merge);

/* No record that is left comes before this. */
struct gct_mlpd_place gct_mlpd_merge_place(const struct gct_mlpd_merge *merge);

/* The cursor that may have the next record, or NULL if none has one before *limit. Lowers *limit to
 * where another may have one. */
struct gct_mlpd_cursor *gct_mlpd_merge_lead(struct gct_mlpd_merge *merge,
                                            struct gct_mlpd_place *limit);

/* Takes the next record of the leading cursor, and sets its place, if that is before `limit`.
 * Otherwise it returns false, and the cursor must not be used again until it leads again. */
bool gct_mlpd_merge_take(struct gct_mlpd_merge *merge, struct gct_mlpd_cursor *cursor,
                         struct gct_mlpd_place limit);

/* Like gct_mlpd_take_calls, for as long as threads take short turns at making calls. The sink's
 * thread is not used. */
size_t gct_mlpd_merge_take_calls(struct gct_mlpd_merge *merge, uint64_t before_time,
                                 const struct gct_mlpd_sink *sink);

/* Drops the records before `limit` and returns their number of events. It reads only the buffers
 * whose span of time holds `limit`. A merge is for this call or for those above, not both. */
uint64_t gct_mlpd_merge_skip_to(struct gct_mlpd_merge *merge, struct gct_mlpd_place limit);

#endif
