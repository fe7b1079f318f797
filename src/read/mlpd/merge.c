/* Keeps the heap of sources, and reads their bytes when they are needed. */
#include "read/mlpd/merge.h"

#include "read/mlpd/index_pass.h"
#include "read/mlpd/mlpd.h"
#include "read/mlpd/objects.h"
#include "read/mlpd/parse.h"

/* Once the sources hold this much memory, further ones read their buffers in small parts. */
#define MAX_HELD_BYTES (8U << 20)
#define LONG_TURN 6U /* from this many calls in a row, the loop for one thread is faster */
#define PART_BYTES (128U << 10)
#define SMALL_PART_BYTES (512U - GCT_MLPD_SLACK_BYTES)

static struct gct_mlpd_source **sources_of(const struct gct_mlpd_merge *merge)
{
    return (struct gct_mlpd_source **)merge->heap->pdata;
}

static void push(struct gct_mlpd_merge *merge, const struct gct_mlpd_source *model)
{
    struct gct_mlpd_source *source = g_memdup2(model, sizeof *model);
    g_ptr_array_add(merge->heap, source);
    struct gct_mlpd_source **heap = sources_of(merge);
    size_t at = merge->heap->len - 1;
    for (; at > 0 && gct_mlpd_precedes(source->place, heap[(at - 1) / 2]->place); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = source;
}

static void move_leader_down(struct gct_mlpd_merge *merge)
{
    struct gct_mlpd_source **heap = sources_of(merge);
    struct gct_mlpd_source *source = heap[0];
    size_t at = 0;
    for (size_t child = 1; child < merge->heap->len; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap->len &&
                 gct_mlpd_precedes(heap[child + 1]->place, heap[child]->place);
        if (!gct_mlpd_precedes(heap[child]->place, source->place))
            break;
        heap[at] = heap[child];
    }
    heap[at] = source;
}

static void drop_leader(struct gct_mlpd_merge *merge)
{
    struct gct_mlpd_source *source = g_ptr_array_remove_index_fast(merge->heap, 0);
    if (source->bytes) {
        merge->held_bytes -= source->bytes->len;
        g_byte_array_unref(source->bytes);
    }
    g_free(source);
    if (merge->heap->len > 0)
        move_leader_down(merge);
}

static uint64_t offset_of(const struct gct_mlpd_source *source)
{
    return source->bytes_end - (uint64_t)(source->in.end - source->in.next);
}

/* Reads the source's undecoded bytes again, together with at least as many new ones. */
static bool read_more(struct gct_mlpd_merge *merge, struct gct_mlpd_source *source)
{
    uint64_t offset = offset_of(source);
    if (source->bytes) {
        merge->held_bytes -= source->bytes->len;
        g_byte_array_unref(source->bytes);
    }
    source->bytes = g_byte_array_new();
    uint64_t part = merge->held_bytes < MAX_HELD_BYTES ? PART_BYTES : SMALL_PART_BYTES;
    uint32_t length =
        (uint32_t)MIN(source->end - offset, MAX(part, 2 * (source->bytes_end - offset)));
    struct gct_error error;
    struct gct_trace *trace = merge->capture->trace;
    bool is_read = gct_mlpd_read_bytes(trace, offset, length, source->bytes, &error);
    if (!is_read)
        gct_damage_note(&trace->damage, error);
    merge->held_bytes += source->bytes->len;
    source->in.next = source->bytes->data;
    source->in.end = source->in.next + length;
    source->bytes_end = offset + length;
    return is_read;
}

/* Returns a source that has not read any bytes yet. */
static struct gct_mlpd_source source_at(struct gct_mlpd_decoder in, struct gct_mlpd_place place)
{
    static const uint8_t nothing[1];
    in.next = in.end = nothing;
    return (struct gct_mlpd_source){.place = place, .in = in, .bytes_end = place.offset};
}

static void push_split_buffer(struct gct_mlpd_merge *merge, const struct gct_mlpd_buffer *buffer)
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
    struct gct_mlpd_source source = {0};
    struct gct_mlpd_record *record = &merge->record;
    for (struct gct_mlpd_decoder before = in; in.next < in.end && gct_mlpd_take_record(&in, record);
         before = in) {
        uint64_t offset = buffer->offset + (uint64_t)(before.next - bytes->data);
        uint32_t entries = gct_mlpd_resolve_record(capture, record, offset);
        if (source.end == 0 || record->time < source.last_time) {
            if (source.entries_left > 0)
                push(merge, &source);
            source = source_at(before, (struct gct_mlpd_place){record->time, offset});
        }
        source.end = offset + (uint64_t)(in.next - before.next);
        source.last_time = record->time;
        source.entries_left += entries;
    }
    if (source.entries_left > 0)
        push(merge, &source);
}

static void push_buffer(struct gct_mlpd_merge *merge, const struct gct_mlpd_buffer *buffer)
{
    if (buffer->steps_back) {
        push_split_buffer(merge, buffer);
        return;
    }
    struct gct_mlpd_decoder in = {.buffer = buffer,
                                  .layout = &merge->capture->layout,
                                  .follows_methods = merge->follows_methods};
    gct_mlpd_rebase(&in, buffer->bases);
    struct gct_mlpd_source source = source_at(in, gct_mlpd_buffer_start(buffer));
    source.end = buffer->offset + buffer->length;
    source.last_time = buffer->last_time;
    source.entries_left = buffer->entries;
    push(merge, &source);
}

void gct_mlpd_merge_init(struct gct_mlpd_merge *merge, const struct gct_mlpd_capture *capture)
{
    *merge = (struct gct_mlpd_merge){
        .capture = capture, .buffers = g_ptr_array_new(), .heap = g_ptr_array_new()};
}

void gct_mlpd_merge_clear(struct gct_mlpd_merge *merge)
{
    while (merge->heap->len > 0)
        drop_leader(merge);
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
    return index < merge->heap->len ? sources_of(merge)[index]->place : GCT_MLPD_NEVER;
}

struct gct_mlpd_place gct_mlpd_merge_place(const struct gct_mlpd_merge *merge)
{
    return gct_mlpd_earlier(place_in_heap(merge, 0), next_start(merge));
}

struct gct_mlpd_source *gct_mlpd_merge_lead(struct gct_mlpd_merge *merge,
                                            struct gct_mlpd_place *limit)
{
    while (gct_mlpd_precedes(next_start(merge), gct_mlpd_earlier(place_in_heap(merge, 0), *limit)))
        push_buffer(merge, merge->buffers->pdata[merge->next_buffer++]);
    if (!gct_mlpd_precedes(place_in_heap(merge, 0), *limit))
        return NULL;
    *limit = gct_mlpd_earlier(gct_mlpd_earlier(*limit, next_start(merge)),
                              gct_mlpd_earlier(place_in_heap(merge, 1), place_in_heap(merge, 2)));
    return sources_of(merge)[0];
}

/* Call this when a record did not decode, which also happens at the end of the bytes in memory.
 * Returns false if the source has no more records. */
static bool refill(struct gct_mlpd_merge *merge, struct gct_mlpd_source *source)
{
    if (source->bytes_end < source->end)
        return read_more(merge, source);
    /* The index pass found these bytes sound, so the file has changed since then. */
    if (source->in.next < source->in.end)
        gct_damage_note(
            &merge->capture->trace->damage,
            (struct gct_error){GCT_ERR_BAD_BUFFER, 0,
                               source->in.buffer->offset - GCT_MLPD_BUFFER_HEADER_BYTES});
    return false;
}

bool gct_mlpd_merge_take(struct gct_mlpd_merge *merge, struct gct_mlpd_source *source,
                         struct gct_mlpd_place limit)
{
    struct gct_mlpd_decoder in = source->in;
    while (G_UNLIKELY(!gct_mlpd_take_record(&in, &merge->record))) {
        if (!refill(merge, source)) {
            drop_leader(merge);
            return false;
        }
        in = source->in;
    }
    uint64_t offset = offset_of(source);
    merge->entries = gct_mlpd_resolve_record(merge->capture, &merge->record, offset);
    source->place = (struct gct_mlpd_place){merge->record.time, offset};
    if (!gct_mlpd_precedes(source->place, limit)) {
        move_leader_down(merge);
        return false;
    }
    source->in = in;
    return true;
}

size_t gct_mlpd_merge_take_calls(struct gct_mlpd_merge *merge, uint64_t before_time,
                                 const struct gct_mlpd_sink *sink)
{
    struct gct_mlpd_source **heap = sources_of(merge);
    before_time = MIN(before_time, next_start(merge).time);
    size_t count = 0;
    for (size_t turn = 0; merge->heap->len > 1 && turn < LONG_TURN && count < sink->capacity;
         count++) {
        struct gct_mlpd_source *source = heap[0];
        struct gct_mlpd_call call;
        /* A source's place is only a lower bound. The call certainly comes next only if it has
         * exactly that place. */
        if (!gct_mlpd_peek_call(&source->in, &call) || call.time != source->place.time ||
            offset_of(source) != source->place.offset ||
            call.time >= MIN(before_time, source->thread.until.time))
            break;
        gct_mlpd_consume_call(&source->in, &call);
        call.method &= source->in.layout->pointer_mask;
        gct_mlpd_put_call(sink, count, source->thread.id, &call);

        if (gct_mlpd_peek_call(&source->in, &call))
            source->place = (struct gct_mlpd_place){call.time, offset_of(source)};
        move_leader_down(merge);
        turn = heap[0] == source ? turn + 1 : 0;
    }
    return count;
}

static uint64_t skip_leader_to(struct gct_mlpd_merge *merge, struct gct_mlpd_place limit)
{
    struct gct_mlpd_source *source = sources_of(merge)[0];
    uint64_t skipped = 0;
    if (source->last_time < limit.time) {
        skipped = source->entries_left;
        drop_leader(merge);
        return skipped;
    }
    for (uint64_t entries = 0;; entries = merge->entries) {
        if (gct_mlpd_at_call(&source->in))
            entries += gct_mlpd_skip_calls(&source->in, limit.time);
        else if (gct_mlpd_at_object(&source->in))
            entries += gct_mlpd_skip_objects(&source->in, limit.time);
        source->entries_left -= entries;
        skipped += entries;
        if (!gct_mlpd_merge_take(merge, source, limit))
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
