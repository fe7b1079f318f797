/* The index of a capture's buffers. A buffer holds records of one thread, and can be decoded
 * without any other buffer. */
#ifndef GCT_READ_MLPD_BUFFERS_H
#define GCT_READ_MLPD_BUFFERS_H

#include "event/vocabulary.h"
#include "read/mlpd/header.h"
#include "read/mlpd/place.h"

/* Decoders may read this far past the end of the bytes that they are given. */
#define GCT_MLPD_SLACK_BYTES 80U

/* Mono's buffers have 64 KiB, unless a single record needs more. */
#define GCT_MLPD_MAX_PAYLOAD_BYTES (16U << 20)

/* Records store differences. These are the values that a buffer's differences are counted from. */
struct gct_mlpd_bases {
    uint64_t time;
    uint64_t pointer;
    uint64_t object;
    uint64_t method;
};

struct gct_mlpd_kinds {
    uint64_t bits[GCT_BUILT_IN_LIMIT / 64];
};

struct gct_mlpd_buffer {
    uint64_t offset; /* of its payload */
    uint32_t length;
    bool is_cut;    /* the file ends inside the buffer */
    bool is_lost;   /* the buffer is damaged, and is in the index only to mark the gap */
    bool has_owner; /* false for damaged bytes without a header, whose thread is unknown */
    bool is_joined; /* see joining.h */
    uint64_t thread;
    struct gct_mlpd_bases bases;

    /* The index pass fills in the remaining members. */
    struct gct_error problem;
    struct gct_mlpd_kinds kinds; /* the kind groups of its records */
    uint64_t first_time;         /* the least and the greatest time of any record */
    uint64_t last_time;
    /* How many events it has; alloc_sample events are added after the index pass. */
    uint32_t entries;
    uint32_t allocations;
    bool has_stacks;
    bool has_allocation_stacks;
    bool steps_back; /* some record has an earlier time than one before it */
};

static inline void gct_mlpd_add_kind(struct gct_mlpd_kinds *kinds, unsigned kind)
{
    kinds->bits[kind / 64] |= 1ULL << kind % 64;
}

static inline void gct_mlpd_add_kinds(struct gct_mlpd_kinds *kinds,
                                      const struct gct_mlpd_kinds *more)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds->bits); i++)
        kinds->bits[i] |= more->bits[i];
}

static inline bool gct_mlpd_has_kind(const struct gct_mlpd_kinds *kinds, unsigned kind)
{
    return kinds->bits[kind / 64] >> kind % 64 & 1;
}

static inline bool gct_mlpd_kinds_meet(const struct gct_mlpd_kinds *a,
                                       const struct gct_mlpd_kinds *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(a->bits); i++)
        common |= a->bits[i] & b->bits[i];
    return common != 0;
}

/* Returns a place that no record of the buffer precedes. */
static inline struct gct_mlpd_place gct_mlpd_buffer_start(const struct gct_mlpd_buffer *buffer)
{
    return (struct gct_mlpd_place){buffer->first_time, buffer->offset};
}

struct gct_mlpd_bases gct_mlpd_bases_in(const uint8_t *header);

/* Follows the chain of buffer headers from *offset on, and notes any damage. Appends about `count`
 * items to the array of struct gct_mlpd_buffer, in file order. Returns whether more may follow. */
bool gct_mlpd_find_buffers(struct gct_trace *trace, uint64_t *offset, guint count, GArray *buffers);

/* Fills `bytes` with this part of the file, followed by GCT_MLPD_SLACK_BYTES zeros. Any thread may
 * call this. */
bool gct_mlpd_read_bytes(const struct gct_trace *trace, uint64_t offset, uint32_t length,
                         GByteArray *bytes, struct gct_error *error);

#endif
