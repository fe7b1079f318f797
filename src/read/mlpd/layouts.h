/* The functions that decode each layout of record, and their helpers. Only parse.c and the files
 * layouts*.c include this.
 *
 * Each field is taken in a statement of its own, because C does not define the order of evaluation
 * within a statement. */
#ifndef GCT_READ_MLPD_LAYOUTS_H
#define GCT_READ_MLPD_LAYOUTS_H

#include "read/mlpd/record.h"

/* Takes what follows a record's tag and time. */
typedef void gct_mlpd_layout_of(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record);

/* layouts_heap.c */
gct_mlpd_layout_of gct_mlpd_take_allocation, gct_mlpd_take_phase, gct_mlpd_take_moves,
    gct_mlpd_take_handle, gct_mlpd_take_heap_object, gct_mlpd_take_roots;
/* layouts_program.c */
gct_mlpd_layout_of gct_mlpd_take_metadata, gct_mlpd_take_method_name, gct_mlpd_take_throw,
    gct_mlpd_take_clause, gct_mlpd_take_monitor, gct_mlpd_take_code_buffer;
/* layouts_samples.c */
gct_mlpd_layout_of gct_mlpd_take_sample, gct_mlpd_take_binary, gct_mlpd_take_counter_names,
    gct_mlpd_take_counter_values;

/* Takes the stack at the end of a record. */
void gct_mlpd_take_stack(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record);

/* Notes where a record's items are, and skips them. The record gets no head. */
void gct_mlpd_skip_items(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record,
                         gct_mlpd_item_taker *take, uint32_t count);

static inline bool since(const struct gct_mlpd_decoder *in, unsigned version)
{
    return in->layout->version >= version;
}

static inline void require(struct gct_mlpd_decoder *in, bool condition)
{
    if (!condition)
        gct_mlpd_fail(in, GCT_MLPD_MALFORMED);
}

static inline void begin(struct gct_event *event, unsigned kind)
{
    event->kind = (uint16_t)kind;
    event->present = 0;
    memset(&event->as, 0, sizeof event->as);
}

static inline void put(struct gct_event *event, size_t index, uint64_t number)
{
    event->as.values[index].u = number;
    event->present |= (uint16_t)(1U << index);
}

static inline void put_text(struct gct_event *event, size_t index, const char *text)
{
    event->as.values[index].text = text;
    event->present |= (uint16_t)(1U << index);
}

#define PUT(event, name, field, number) put(event, GCT_MLPD_FIELD_INDEX(name, field), number)
#define PUT_TEXT(event, name, field, text) put_text(event, GCT_MLPD_FIELD_INDEX(name, field), text)

static inline uint64_t take_enumeration(struct gct_mlpd_decoder *in)
{
    return since(in, 13) ? gct_mlpd_take_byte(in) : gct_mlpd_take_unsigned(in);
}

/* Takes a count of items. Each item has at least one byte, so a count above the remaining bytes
 * fails. */
static inline uint32_t take_count(struct gct_mlpd_decoder *in)
{
    uint64_t count = gct_mlpd_take_unsigned(in);
    return gct_mlpd_has_bytes(in, (ptrdiff_t)MIN(count, INT32_MAX)) ? (uint32_t)count : 0;
}

static inline size_t take_frame_count(struct gct_mlpd_decoder *in)
{
    uint64_t count = gct_mlpd_take_unsigned(in);
    require(in, count <= GCT_MLPD_MAX_FRAMES);
    return in->failure ? 0 : (size_t)count;
}

static inline uint64_t take_object(struct gct_mlpd_decoder *in)
{
    in->has_met_object = true;
    return gct_mlpd_take_object(in);
}

#endif
