/* A record is one item in a buffer, which Mono calls an event.
 *
 * Most records become one of our events, the record's head. Some have a list of items, and each
 * item becomes an event too. For example, a record of a heap object has the object as its head and
 * its references as items. */
#ifndef GCT_READ_MLPD_RECORD_H
#define GCT_READ_MLPD_RECORD_H

#include "read/mlpd/decoder.h"

/* Mono logs at most 32 frames. Four lists of this length still fit in an event of a .gct file. */
#define GCT_MLPD_MAX_FRAMES 500U

#define GCT_MLPD_FIELD_INDEX(name, field) \
    (offsetof(struct gct_##name##_fields, field) / sizeof(gct_value))
#define GCT_MLPD_FIELD(name, field) (1U << GCT_MLPD_FIELD_INDEX(name, field))

struct gct_mlpd_list {
    size_t count;
    uint64_t items[GCT_MLPD_MAX_FRAMES];
};

enum { GCT_MLPD_ADDRESSES, GCT_MLPD_METHODS, GCT_MLPD_IL, GCT_MLPD_NATIVE, GCT_MLPD_LISTS };

struct gct_mlpd_record;

/* Fills in the kind and fields of the record's next item. The decoder must have started at
 * `items`. */
typedef void gct_mlpd_item_taker(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                                 struct gct_event *event);

struct gct_mlpd_record {
    unsigned tag;
    uint64_t time; /* on Mono's clock */
    /* The head, with its kind and the fields that need no other record. Texts point into the
     * decoder's bytes. `thread` is set only for a CPU sample. */
    struct gct_event event;
    bool has_head;  /* false if only the items become events */
    bool has_stack; /* the stack is lists[GCT_MLPD_METHODS], outermost first */
    uint32_t item_count;
    const uint8_t *items;
    gct_mlpd_item_taker *take_item;
    struct gct_mlpd_list lists[GCT_MLPD_LISTS];
};

/* The tag of a header inside a joined buffer. It is the first byte of the header's magic number. */
#define GCT_MLPD_HEADER_TAG 0x01U

/* Whether the next record may be a call. It is a quick test, made before trying calls.h. */
static inline bool gct_mlpd_at_call(const struct gct_mlpd_decoder *in)
{
    return (*in->next & 0xcf) == 0x03;
}

/* A kind group is a set of kinds that come from the same records, or that are decoded together.
 * Returns the kind that represents the group of `kind`. */
static inline unsigned gct_mlpd_kind_group(unsigned kind)
{
    switch (kind) {
    case GCT_EV_alloc_sample:
        return GCT_EV_alloc;
    case GCT_EV_snapshot_reference:
        return GCT_EV_snapshot_object;
    case GCT_EV_method_leave:
    case GCT_EV_method_unwind:
        return GCT_EV_method_enter;
    case GCT_EV_counter_uint:
    case GCT_EV_counter_float:
    case GCT_EV_counter_text:
        return GCT_EV_counter_int;
    default:
        return kind;
    }
}

/* While an integer counter is an item, its value is only a change, and this spare field holds its
 * type. */
#define GCT_MLPD_COUNTER_TYPE_INDEX (GCT_MAX_FIELDS - 1)

enum gct_mlpd_counter_type {
    GCT_MLPD_INT32,
    GCT_MLPD_UINT32,
    GCT_MLPD_WORD,
    GCT_MLPD_INT64,
    GCT_MLPD_UINT64,
    GCT_MLPD_DOUBLE,
    GCT_MLPD_STRING,
    GCT_MLPD_INTERVAL
};

/* The counters of this section have a text as their section's name, and are logged as values
 * instead of changes. */
#define GCT_MLPD_PERFORMANCE_COUNTERS 0x8000U

#endif
