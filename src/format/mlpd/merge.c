#include "format/mlpd/merge.h"

#include "format/mlpd/mlpd.h"
#include "format/mlpd/objects.h"
#include "format/mlpd/survey.h"

/* Once the cursors hold this much, further ones read their buffers in small parts. */
#define MAX_HELD_BYTES (8U << 20)
#define LONG_TURN 6U /* calls, from which on the loop for one thread is faster */
#define PART_BYTES (128U << 10)
#define SMALL_PART_BYTES (512U - GCT_MLPD_SLACK_BYTES)

static struct gct_mlpd_cursor **cursors_of(const struct gct_mlpd_merge *merge)
{
    return (struct gct_mlpd_cursor **)merge->heap->pdata;
}

static void push(struct gct_mlpd_merge *merge, const struct gct_mlpd_cursor *model)
{
    struct gct_mlpd_cursor *cursor = g_memdup2(model, sizeof *model);
    g_ptr_array_add(merge->heap, cursor);
    struct gct_mlpd_cursor **heap = cursors_of(merge);
    size_t at = merge->heap->len - 1;
    for (; at > 0 && gct_mlpd_precedes(cursor->place, heap[(at - 1) / 2]->place); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = cursor;
}

static void sink_leader(struct gct_mlpd_merge *merge)
{
    struct gct_mlpd_cursor **heap = cursors_of(merge);
    struct gct_mlpd_cursor *cursor = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap->len; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap->len &&
                 gct_mlpd_precedes(heap[child + 1]->place, heap[child]->place);
        if (!gct_mlpd_precedes(heap[child]->place, cursor->place))
            break;
        heap[at] = heap[child];
    }
    heap[at] = cursor;
}

static void drop_leader(struct gct_mlpd_merge *merge)
{
    struct gct_mlpd_cursor *cursor = g_ptr_array_remove_index_fast(merge->heap, 0);
    if (cursor->bytes) {
        merge->held_bytes -= cursor->bytes->len;
        g_byte_array_unref(cursor->bytes);
    }
    g_free(cursor);
    if (merge->heap->len > 0)
        sink_leader(merge);
}

static uint64_t offset_of(const struct gct_mlpd_cursor *cursor)
{
    return cursor->bytes_end - (uint64_t)(cursor->in.end - cursor->in.next);
}

/* Keeps what is left of the bytes, and reads at least as many again. */
static bool read_more(struct gct_mlpd_merge *merge, struct gct_mlpd_cursor *cursor)
{
    uint64_t offset = offset_of(cursor);
    if (cursor->bytes) {
        merge->held_bytes -= cursor->bytes->len;
        g_byte_array_unref(cursor->bytes);
    }
    cursor->bytes = g_byte_array_new();
    uint64_t part = merge->held_bytes < MAX_HELD_BYTES ? PART_BYTES : SMALL_PART_BYTES;
    uint32_t length =
        (uint32_t)MIN(cursor->end - offset, MAX(part, 2 * (cursor->bytes_end - offset)));
    struct gct_error error;
    struct gct_trace *trace = merge->capture->trace;
    bool is_read = gct_mlpd_read_bytes(trace, offset, length, cursor->bytes, &error);
    if (!is_read)
        gct_damage_note(&trace->damage, error);
    merge->held_bytes += cursor->bytes->len;
    cursor->in.next = cursor->bytes->data;
    cursor->in.end = cursor->in.next + length;
    cursor->bytes_end = offset + length;
    return is_read;
}

/* It has no bytes yet. */
static struct gct_mlpd_cursor cursor_at(struct gct_mlpd_decoder in, struct gct_mlpd_place place)
{
    static const uint8_t nothing[1];
    in.next = in.end = nothing;
    return (struct gct_mlpd_cursor){.place = place, .in = in, .bytes_end = place.offset};
}

static void push_stretches(struct gct_mlpd_merge *merge, const struct gct_mlpd_buffer *buffer)
{
    const struct gct_mlpd_capture *capture = merge->capture;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct gct_error error;
    if (!gct_mlpd_read_bytes(capture->trace, buffer->offset, buffer->length, bytes, &error)) {
        gct_damage_note(&capture->trace->damage, error);
        return;
    }
    struct gct_mlpd_decoder in =
        gct_mlpd_decoder_for(&capture->layout, buffer, bytes->data, merge->follows_methods);
    struct gct_mlpd_cursor stretch = {0};
    struct gct_mlpd_record *record = &merge->record;
    for (struct gct_mlpd_decoder before = in; in.next < in.end && gct_mlpd_take_record(&in, record);
         before = in) {
        uint64_t offset = buffer->offset + (uint64_t)(before.next - bytes->data);
        uint32_t entries = gct_mlpd_settle(capture, record, offset);
        if (stretch.end == 0 || record->time < stretch.last_time) {
            if (stretch.entries_left > 0)
                push(merge, &stretch);
            stretch = cursor_at(before, (struct gct_mlpd_place){record->time, offset});
        }
        stretch.end = offset + (uint64_t)(in.next - before.next);
        stretch.last_time = record->time;
        stretch.entries_left += entries;
    }
    if (stretch.entries_left > 0)
        push(merge, &stretch);
}

static void push_buffer(struct gct_mlpd_merge *merge, const struct gct_mlpd_buffer *buffer)
{
    if (buffer->steps_back) {
        push_stretches(merge, buffer);
        return;
    }
    struct gct_mlpd_decoder in = {.buffer = buffer,
                                  .layout = &merge->capture->layout,
                                  .follows_methods = merge->follows_methods};
    gct_mlpd_rebase(&in, buffer->bases);
    struct gct_mlpd_cursor cursor = cursor_at(in, gct_mlpd_buffer_start(buffer));
    cursor.end = buffer->offset + buffer->length;
    cursor.last_time = buffer->last_time;
    cursor.entries_left = buffer->entries;
    push(merge, &cursor);
}

void gct_mlpd_merge_init(struct gct_mlpd_merge *merge, const struct gct_mlpd_capture *capture)
{
    *merge = (struct gct_mlpd_merge){
        .capture = capture, .buffers = g_ptr_array_new(), .heap = g_ptr_array_new()};
}

void gct_mlpd_merge_empty(struct gct_mlpd_merge *merge)
{
    while (merge->heap->len > 0)
        drop_leader(merge);
    g_ptr_array_set_size(merge->buffers, 0);
    merge->next_buffer = 0;
}

void gct_mlpd_merge_clear(struct gct_mlpd_merge *merge)
{
    gct_mlpd_merge_empty(merge);
    g_ptr_array_unref(merge->heap);
    g_ptr_array_unref(merge->buffers);
}

static struct gct_mlpd_place next_start(const struct gct_mlpd_merge *merge)
{
    return merge->next_buffer < merge->buffers->len
               ? gct_mlpd_buffer_start(merge->buffers->pdata[merge->next_buffer])
               : GCT_MLPD_NEVER;
}

static struct gct_mlpd_place place_in_heap(const struct gct_mlpd_merge *merge, guint index)
{
    return index < merge->heap->len ? cursors_of(merge)[index]->place : GCT_MLPD_NEVER;
}

struct gct_mlpd_place gct_mlpd_merge_place(const struct gct_mlpd_merge *merge)
{
    return gct_mlpd_earlier(place_in_heap(merge, 0), next_start(merge));
}

struct gct_mlpd_cursor *gct_mlpd_merge_lead(struct gct_mlpd_merge *merge,
                                            struct gct_mlpd_place *limit)
{
    while (gct_mlpd_precedes(next_start(merge), gct_mlpd_earlier(place_in_heap(merge, 0), *limit)))
        push_buffer(merge, merge->buffers->pdata[merge->next_buffer++]);
    if (!gct_mlpd_precedes(place_in_heap(merge, 0), *limit))
        return NULL;
    *limit = gct_mlpd_earlier(gct_mlpd_earlier(*limit, next_start(merge)),
                              gct_mlpd_earlier(place_in_heap(merge, 1), place_in_heap(merge, 2)));
    return cursors_of(merge)[0];
}

/* After a record that did not decode, or at the end of the bytes. False if the cursor is done. */
static bool go_on(struct gct_mlpd_merge *merge, struct gct_mlpd_cursor *cursor)
{
    if (cursor->bytes_end < cursor->end)
        return read_more(merge, cursor);
    /* The survey has passed these bytes, so the file has changed since. */
    if (cursor->in.next < cursor->in.end)
        gct_damage_note(
            &merge->capture->trace->damage,
            (struct gct_error){GCT_ERR_BAD_BUFFER, 0,
                               cursor->in.buffer->offset - GCT_MLPD_BUFFER_HEADER_BYTES});
    return false;
}

bool gct_mlpd_merge_take(struct gct_mlpd_merge *merge, struct gct_mlpd_cursor *cursor,
                         struct gct_mlpd_place limit)
{
    struct gct_mlpd_decoder in = cursor->in;
    while (G_UNLIKELY(!gct_mlpd_take_record(&in, &merge->record))) {
        if (!go_on(merge, cursor)) {
            drop_leader(merge);
            return false;
        }
        in = cursor->in;
    }
    uint64_t offset = offset_of(cursor);
    merge->entries = gct_mlpd_settle(merge->capture, &merge->record, offset);
    cursor->place = (struct gct_mlpd_place){merge->record.time, offset};
    if (!gct_mlpd_precedes(cursor->place, limit)) {
        sink_leader(merge);
        return false;
    }
    cursor->in = in;
    return true;
}

size_t gct_mlpd_merge_take_calls(struct gct_mlpd_merge *merge, uint64_t before_time,
                                 const struct gct_mlpd_sink *sink)
{
    struct gct_mlpd_cursor **heap = cursors_of(merge);
    before_time = MIN(before_time, next_start(merge).time);
    size_t count = 0;
    for (size_t turn = 0; merge->heap->len > 1 && turn < LONG_TURN && count < sink->room; count++) {
        struct gct_mlpd_cursor *cursor = heap[0];
        struct gct_mlpd_call call;
        /* Only if its place is that of the call is it known to lead. */
        if (!gct_mlpd_peek_call(&cursor->in, &call) || call.time != cursor->place.time ||
            offset_of(cursor) != cursor->place.offset ||
            call.time >= MIN(before_time, cursor->thread.until.time))
            break;
        gct_mlpd_pass_call(&cursor->in, &call);
        call.method &= cursor->in.layout->pointer_mask;
        gct_mlpd_put_call(sink, count, cursor->thread.id, &call);

        if (gct_mlpd_peek_call(&cursor->in, &call))
            cursor->place = (struct gct_mlpd_place){call.time, offset_of(cursor)};
        sink_leader(merge);
        turn = heap[0] == cursor ? turn + 1 : 0;
    }
    return count;
}

static uint64_t skip_leader_to(struct gct_mlpd_merge *merge, struct gct_mlpd_place limit)
{
    struct gct_mlpd_cursor *cursor = cursors_of(merge)[0];
    uint64_t skipped = 0;
    if (cursor->last_time < limit.time) {
        skipped = cursor->entries_left;
        drop_leader(merge);
        return skipped;
    }
    for (uint64_t entries = 0;; entries = merge->entries) {
        if (gct_mlpd_at_call(&cursor->in))
            entries += gct_mlpd_skip_calls(&cursor->in, limit.time);
        else if (gct_mlpd_at_object(&cursor->in))
            entries += gct_mlpd_skip_objects(&cursor->in, limit.time);
        cursor->entries_left -= entries;
        skipped += entries;
        if (!gct_mlpd_merge_take(merge, cursor, limit))
            return skipped;
    }
}

uint64_t gct_mlpd_merge_skip_to(struct gct_mlpd_merge *merge, struct gct_mlpd_place limit)
{
    uint64_t skipped = 0;
    while (gct_mlpd_precedes(next_start(merge), limit)) {
        const struct gct_mlpd_buffer *buffer = merge->buffers->pdata[merge->next_buffer++];
        if (buffer->last_time < limit.time)
            skipped += buffer->entries;
        else
            push_buffer(merge, buffer);
    }
    while (gct_mlpd_precedes(place_in_heap(merge, 0), limit))
        skipped += skip_leader_to(merge, limit);
    return skipped;
}
