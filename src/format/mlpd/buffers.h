/* The index of a capture's buffers. Each holds records of one thread, and decodes alone. */
#ifndef GCT_FORMAT_MLPD_BUFFERS_H
#define GCT_FORMAT_MLPD_BUFFERS_H

#include "event/vocabulary.h"
#include "format/mlpd/header.h"
#include "format/mlpd/place.h"

/* Decoders may read this far past the end of the bytes that they are given. */
#define GCT_MLPD_SLACK_BYTES 80U

#define GCT_MLPD_MAX_PAYLOAD_BYTES \
    (16U << 20) /* Mono's are 64 KiB, or as large as a single event */

/* What the first differences in a buffer count from. */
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
    bool is_cut;    /* by the end of the file */
    bool is_lost;   /* to damage; it is then in the index only to mark the gap */
    bool has_owner; /* false for lost bytes that have no header */
    bool is_joined; /* see joining.h */
    uint64_t thread;
    struct gct_mlpd_bases bases;

    /* What the survey has found in it. */
    struct gct_error problem;
    struct gct_mlpd_kinds kinds; /* see gct_mlpd_family */
    uint64_t first_time;         /* the least and the greatest */
    uint64_t last_time;
    uint32_t entries; /* without the samples that repeat births */
    uint32_t births;
    bool has_stacks;
    bool has_birth_stacks;
    bool steps_back; /* in time */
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

/* No record of the buffer comes before this. */
static inline struct gct_mlpd_place gct_mlpd_buffer_start(const struct gct_mlpd_buffer *buffer)
{
    return (struct gct_mlpd_place){buffer->first_time, buffer->offset};
}

struct gct_mlpd_bases gct_mlpd_bases_in(const uint8_t *header);

/* Follows the headers from *offset on, and notes the damage that it meets. Appends about `count`
 * to the array of struct gct_mlpd_buffer, in file order. Returns whether there may be more. */
bool gct_mlpd_find_buffers(struct gct_trace *trace, uint64_t *offset, guint count, GArray *buffers);

/* Fills `bytes` with this part of the file and the slack. Any thread may call it. */
bool gct_mlpd_read_bytes(const struct gct_trace *trace, uint64_t offset, uint32_t length,
                         GByteArray *bytes, struct gct_error *error);

#endif
