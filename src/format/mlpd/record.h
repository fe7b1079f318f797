/* One record of a buffer: what Mono calls an event. Most become one event of ours. The others have
 * a list of items, and become an event for each. */
#ifndef GCT_FORMAT_MLPD_RECORD_H
#define GCT_FORMAT_MLPD_RECORD_H

#include "format/mlpd/decoder.h"

/* Mono keeps 32. Four lists of this length still fit an event of a .gct file. */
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

/* Fills in the kind and fields of the record's next item, with a decoder that began at `items`. */
typedef void gct_mlpd_item_taker(struct gct_mlpd_decoder *in, const struct gct_mlpd_record *record,
                                 struct gct_event *event);

struct gct_mlpd_record {
    unsigned tag;
    uint64_t time; /* on Mono's clock */
    /* Its kind and the fields that the record alone tells. Texts point into the decoder's bytes.
     * `thread` is set only for a sample. */
    struct gct_event event;
    bool has_head;  /* false if only the items become events */
    bool has_stack; /* which is the list of methods, outermost first */
    uint32_t item_count;
    const uint8_t *items;
    gct_mlpd_item_taker *take_item;
    struct gct_mlpd_list lists[GCT_MLPD_LISTS];
};

/* That of a header within a joined buffer: the first byte of its magic number. */
#define GCT_MLPD_HEADER_TAG 0x01U

/* False if the decoder has failed. */
bool gct_mlpd_take_record(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record);

/* One kind stands for all that come from the same records, or that are decoded together. */
static inline unsigned gct_mlpd_family(unsigned kind)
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

/* As an item, an integer counter has a change for its value, and its type in this spare field. */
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

/* The section whose counters are named by a text, and whose values are not changes. */
#define GCT_MLPD_PERFORMANCE_COUNTERS 0x8000U

#endif
