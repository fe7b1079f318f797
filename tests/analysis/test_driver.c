/* The driver of passes, and the cursors beneath it. Whatever shares its pass, a consumer must get
 * exactly the events that the public reader gives for its filter, on sound and damaged traces. */
#include "scripted_trace.h"

#include "container/layout.h"
#include "event/vocabulary.h"
#include "read/cursor.h"
#include "read/sgen/writer.h"

#include <stdio.h>
#include <string.h>
#include <zstd.h>

#define STEPS 12000
#define STEPS_PER_BLOCK 500
#define OBJECTS 64
#define VTABLE ((const void *)0x800)
#define MAX_CONSUMERS 6
#ifdef __SANITIZE_THREAD__
/* ThreadSanitizer is fifteen times slower, so it runs few trials. The other builds run them all. */
#define TRIALS 5
#else
#define TRIALS 25
#endif

/* The kinds that the traces below have between them. */
static const enum gct_kind kinds[] = {
    GCT_EV_alloc,        GCT_EV_copy,         GCT_EV_pin,          GCT_EV_world_stopping,
    GCT_EV_type_name,    GCT_EV_heap_size,    GCT_EV_lost,         GCT_EV_finalizer_begin,
    GCT_EV_method_enter, GCT_EV_method_leave, GCT_EV_method_unwind};

static uint64_t below(GRand *random, uint64_t limit)
{
    return (uint64_t)g_rand_int_range(random, 0, (gint32)limit);
}

static uint64_t random_object(GRand *random)
{
    return 0x10000 + 64 * below(random, OBJECTS);
}

static GByteArray *load(const char *path)
{
    char *bytes = NULL;
    gsize length = 0;
    assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    return g_byte_array_new_take((guint8 *)bytes, length);
}

static void save(const char *path, const GByteArray *file)
{
    assert_true(g_file_set_contents_full(path, (const char *)file->data, file->len,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Some blocks lack some kinds, so that damage to a block matters to some filters only. */
static struct gct_context record(GRand *random)
{
    begin_trace();
    for (uint64_t step = 0; step < STEPS; step++) {
        set_clock(step * 100);
        const void *object = (const void *)(uintptr_t)random_object(random);
        uint64_t choice = below(random, 20);
        if (choice == 0)
            gct_emit_world_stopping(0);
        else if (choice == 1)
            gct_emit_type_name(object, "Type");
        else if (choice < 10 && step / STEPS_PER_BLOCK % 3 == 0)
            gct_emit_copy(object, (const void *)(uintptr_t)random_object(random), VTABLE, 32);
        else if (choice < 10 && step / STEPS_PER_BLOCK % 3 == 1)
            gct_emit_pin(object, VTABLE, 32);
        else
            gct_emit_alloc(object, VTABLE, 32);
        if (step % STEPS_PER_BLOCK == STEPS_PER_BLOCK - 1)
            gct_flush();
    }
    return end_trace();
}

static GByteArray *make_native(GRand *random)
{
    struct gct_context context = record(random);
    close_trace(&context);
    return load("scripted.gct");
}

static GByteArray *make_sgen(GRand *random, bool with_header)
{
    struct gct_context context = record(random);
    FILE *file = fopen("sgen", "w");
    g_autofree struct gct_sgen_losses *losses = g_new0(struct gct_sgen_losses, 1);
    gct_reader_rewind(context.reader, NULL);
    gct_sgen_write(context.reader,
                   (struct gct_sgen_variant){GCT_SGEN_V2, GCT_SGEN_PACKED64, GCT_SGEN_LITTLE},
                   with_header, file, losses);
    assert_int_equal(fclose(file), 0);
    close_trace(&context);
    return load("sgen");
}

/* Two threads make calls in buffers that overlap in time. Each record has three bytes: a tag, a
 * step in time and a small number. */
static GByteArray *make_mlpd(GRand *random)
{
    static const uint8_t header[32] = {1, 'Z', 'P', 'M', 0, 4, 13, 8};
    static const uint8_t tags[] = {0x13, 0x23, 0x33, 0x21, 0xa1};
    const uint64_t records = 2000;
    GByteArray *file = g_byte_array_append(g_byte_array_new(), header, sizeof header);
    for (uint64_t i = 0; i < 20; i++) {
        uint64_t bases[] = {
            0x4d504c01 | 3 * records << 32, 1 + i * 30 * records, 0, 0x10000 / 8, 1 + i % 2, 0};
        g_byte_array_append(file, (const uint8_t *)bases, sizeof bases);
        for (uint64_t j = 0; j < records; j++) {
            uint8_t bytes[] = {tags[below(random, below(random, 30) ? 3 : sizeof tags)],
                               (uint8_t)below(random, 64), (uint8_t)(8 * below(random, 8))};
            g_byte_array_append(file, bytes, sizeof bytes);
        }
    }
    return file;
}

/* What a consumer keeps of an event or a packed call. */
struct seen {
    uint64_t entry;
    uint64_t time_ns;
    uint64_t thread;
    uint64_t kind;
    uint64_t flags;
    uint64_t first_value;
};

struct collector {
    GArray *seen;
    size_t limit; /* it stops once it has seen this many */
    size_t packed_calls;
    bool has_stopped;
    unsigned finishes;
};

static bool collect(void *state, const struct gct_event *events, size_t count)
{
    struct collector *collector = state;
    assert_false(collector->has_stopped);
    assert_true(count > 0);
    for (const struct gct_event *event = events; event < events + count; event++) {
        struct seen seen = {event->entry, event->time_ns, event->thread,
                            event->kind,  event->flags,   event->as.values[0].u};
        g_array_append_val(collector->seen, seen);
    }
    collector->has_stopped = collector->seen->len >= collector->limit;
    return !collector->has_stopped;
}

static void collect_calls(void *state, const struct gct_call_run *run)
{
    struct collector *collector = state;
    assert_false(collector->has_stopped);
    for (size_t i = 0; i < run->count; i++) {
        struct gct_packed_call call = run->calls[i];
        struct seen seen = {
            run->first_entry + i, gct_call_time(call), run->thread, gct_call_kind(call), 0,
            call.method};
        g_array_append_val(collector->seen, seen);
    }
    collector->packed_calls += run->count;
}

static void finish(void *state)
{
    ((struct collector *)state)->finishes++;
}

static struct collector new_collector(size_t limit)
{
    return (struct collector){.seen = g_array_new(FALSE, FALSE, sizeof(struct seen)),
                              .limit = limit};
}

static struct gct_consumer consumer_for(struct collector *collector, gct_filter *filter)
{
    return (struct gct_consumer){
        .filter = filter, .consume = collect, .finish = finish, .state = collector};
}

/* Returns what a reader of its own gives for the filter. */
static GArray *read_alone(const char *path, const gct_filter *filter)
{
    gct_reader *reader = open_trace(path);
    struct collector collector = new_collector(SIZE_MAX);
    gct_reader_rewind(reader, filter);
    const struct gct_event *events = NULL;
    for (size_t count = 0; (count = gct_reader_next(reader, &events)) > 0;)
        collect(&collector, events, count);
    gct_reader_close(reader);
    return collector.seen;
}

/* Checks the collector's events, and frees them. */
static void assert_collected(struct collector *collector, const GArray *expected)
{
    GArray *seen = collector->seen;
    assert_in_range(seen->len, MIN(collector->limit, expected->len), expected->len);
    if (seen->len > 0)
        assert_memory_equal(seen->data, expected->data, seen->len * sizeof(struct seen));
    g_array_unref(seen);
}

/* Most of these filters differ only in their kinds, so that their consumers share a pass. */
static gct_filter *random_filter(GRand *random)
{
    gct_filter *filter = gct_filter_new();
    for (uint64_t left = below(random, 4); left > 0; left--)
        gct_filter_add_kind(filter, kinds[below(random, G_N_ELEMENTS(kinds))]);
    if (below(random, 3) == 0)
        gct_filter_add_families(filter, 1U << gct_family_of(GCT_EV_method_enter));
    if (below(random, 5) == 0)
        gct_filter_add_landmark(filter, GCT_EV_world_stopping);
    switch (below(random, 16)) {
    case 0:
    case 1:
        gct_filter_set_entries(filter, STEPS / 4, STEPS / 2);
        break;
    case 2:
        gct_filter_set_times(filter, below(random, 100ULL * STEPS), UINT64_MAX);
        break;
    case 3:
        gct_filter_add_thread(filter, 1 + below(random, 2));
        break;
    case 4:
        gct_filter_add_address(filter, random_object(random));
        break;
    default:
        break;
    }
    return filter;
}

/* Runs random consumers together. Returns how many events that follow a gap they should see. */
static size_t check_sharing(const char *path, GRand *random)
{
    struct gct_context context = {.reader = open_trace(path)};
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    struct collector collectors[MAX_CONSUMERS];
    GArray *expected[MAX_CONSUMERS];
    size_t count = 2 + (size_t)below(random, MAX_CONSUMERS - 1);
    for (size_t i = 0; i < count; i++) {
        collectors[i] = new_collector(below(random, 3) ? SIZE_MAX : 1U << below(random, 13));
        struct gct_consumer consumer = consumer_for(&collectors[i], random_filter(random));
        consumer.consume_calls = below(random, 4) ? collect_calls : NULL;
        consumer.reads_ahead = below(random, 4) == 0;
        expected[i] = read_alone(path, consumer.filter);
        gct_driver_add(driver, consumer);
    }
    gct_driver_run(driver);
    size_t gaps = 0;
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(collectors[i].finishes, 1);
        assert_collected(&collectors[i], expected[i]);
        for (guint j = 0; j < expected[i]->len; j++)
            gaps += (g_array_index(expected[i], struct seen, j).flags & GCT_EVENT_AFTER_GAP) != 0;
        g_array_unref(expected[i]);
    }
    gct_reader_close(context.reader);
    return gaps;
}

static void test_sharing_changes_nothing_in_sound_traces(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    GByteArray *files[] = {make_native(random), make_sgen(random, true), make_mlpd(random)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        save("trace", files[i]);
        for (int trial = 0; trial < TRIALS; trial++)
            assert_int_equal(check_sharing("trace", random), 0);
        g_byte_array_unref(files[i]);
    }
}

/* Changes a byte of a random block. With a new checksum, only decoding can find the damage. */
static void damage_block(GByteArray *file, GRand *random, bool renews_checksum)
{
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(size_t));
    struct gct_chunk chunk;
    for (size_t at = GCT_FIRST_CHUNK_OFFSET; at < file->len; at += sizeof chunk + chunk.length) {
        memcpy(&chunk, file->data + at, sizeof chunk);
        if (chunk.event_count > 0)
            g_array_append_val(offsets, at);
    }
    uint8_t *header = file->data + g_array_index(offsets, size_t, below(random, offsets->len));
    memcpy(&chunk, header, sizeof chunk);
    header[sizeof chunk + below(random, chunk.length)] ^= (uint8_t)(1 + below(random, 255));
    if (renews_checksum) {
        chunk.payload_checksum = gct_checksum(header + sizeof chunk, (size_t)chunk.length);
        gct_chunk_seal(&chunk);
        memcpy(header, &chunk, sizeof chunk);
    }
}

static GByteArray *copy_of(const GByteArray *file)
{
    return g_byte_array_append(g_byte_array_new(), file->data, file->len);
}

/* Overwrites some bytes beyond the file's header, and sometimes cuts the file too. */
static void damage_anywhere(GByteArray *file, GRand *random)
{
    uint64_t start = file->len / 4;
    memset(file->data + start + below(random, file->len - start - 100), 0x7e, 100);
    if (below(random, 3) == 0)
        g_byte_array_set_size(file, (guint)(start + below(random, file->len - start)));
}

static void test_sharing_changes_nothing_in_a_damaged_native_trace(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GByteArray) sound = make_native(random);
    size_t gaps = 0;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        g_autoptr(GByteArray) file = copy_of(sound);
        for (uint64_t left = 1 + below(random, 3); left > 0; left--)
            damage_block(file, random, trial % 2);
        if (trial % 5 == 0)
            damage_anywhere(file, random);
        save("trace", file);
        gaps += check_sharing("trace", random);
    }
    assert_true(gaps > 0);
}

/* An SGen file can be read past damage only if another piece follows. */
static void test_sharing_changes_nothing_in_other_damaged_traces(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GByteArray) first_piece = make_sgen(random, true);
    g_autoptr(GByteArray) second_piece = make_sgen(random, false);
    g_autoptr(GByteArray) capture = make_mlpd(random);
    save("rotated.1", second_piece);
    size_t gaps = 0;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        g_autoptr(GByteArray) file = copy_of(trial % 2 ? first_piece : capture);
        damage_anywhere(file, random);
        save(trial % 2 ? "rotated.0" : "capture", file);
        gaps += check_sharing(trial % 2 ? "rotated" : "capture", random);
    }
    assert_true(gaps > 0);
}

/* Damages the block of the bulk stream that has this index, counting from 0. */
static void damage_bulk_block(GByteArray *file, unsigned index)
{
    struct gct_chunk chunk;
    for (size_t at = GCT_FIRST_CHUNK_OFFSET; at < file->len; at += sizeof chunk + chunk.length) {
        memcpy(&chunk, file->data + at, sizeof chunk);
        if (chunk.type == GCT_STREAM_BULK && index-- == 0)
            file->data[at + sizeof chunk] ^= 1;
    }
}

/* The progress callback is called after the first block has been read. */
static void overwrite_first_block(double fraction)
{
    (void)fraction;
    g_autoptr(GByteArray) overwritten = load("overwritten");
    save("trace", overwritten);
}

/* A recorder with a size limit reuses the start of a trace while that is being read. So when a gap
 * makes the driver start again, it may not find the events that it has already delivered. */
static void test_no_event_is_skipped_if_the_start_is_overwritten_during_a_pass(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GByteArray) file = make_native(random);
    damage_bulk_block(file, 3);
    save("trace", file);
    damage_bulk_block(file, 0);
    save("overwritten", file);

    struct gct_context context = {.reader = open_trace("trace"), .progress = overwrite_first_block};
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    gct_filter *filter = gct_kind_filter((const enum gct_kind[]){GCT_EV_alloc}, 1);
    g_autoptr(GArray) expected = read_alone("trace", filter);
    struct collector collector = new_collector(SIZE_MAX);
    struct collector other = new_collector(SIZE_MAX);
    gct_driver_add(driver, consumer_for(&collector, filter));
    gct_driver_add(driver, consumer_for(&other, NULL));
    gct_driver_run(driver);
    assert_collected(&collector, expected);
    g_array_unref(other.seen);
    gct_reader_close(context.reader);
}

static unsigned passes;

static void count_passes(double fraction)
{
    assert_true(fraction >= 0 && fraction <= 1);
    passes += fraction >= 1;
}

static void test_consumers_share_one_pass_unless_one_searches(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    struct gct_context context = record(random);
    context.progress = count_passes;
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    for (unsigned searches = 0; searches <= 1; searches++) {
        struct collector collectors[5];
        for (size_t i = 0; i < G_N_ELEMENTS(collectors); i++) {
            gct_filter *filter = gct_kind_filter(&kinds[i], 1);
            if (searches && i == 1)
                gct_filter_add_address(filter, random_object(random));
            collectors[i] = new_collector(i == 0 ? 1 : SIZE_MAX);
            gct_driver_add(driver, consumer_for(&collectors[i], filter));
        }
        passes = 0;
        gct_driver_run(driver);
        assert_int_equal(passes, 1 + searches);
        for (size_t i = 0; i < G_N_ELEMENTS(collectors); i++) {
            assert_true(collectors[i].seen->len > 0);
            g_array_unref(collectors[i].seen);
        }
    }
    close_trace(&context);
}

static void test_calls_are_packed_if_all_that_want_them_can_take_them(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(GByteArray) capture = make_mlpd(random);
    save("capture", capture);
    struct gct_context context = {.reader = open_trace("capture")};
    g_autoptr(gct_driver) driver = gct_driver_new(&context);
    const enum gct_kind others[] = {GCT_EV_heap_size, GCT_EV_method_leave};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        struct collector packer = new_collector(SIZE_MAX);
        struct collector other = new_collector(SIZE_MAX);
        struct gct_consumer consumer = consumer_for(&packer, gct_filter_new());
        consumer.consume_calls = collect_calls;
        gct_driver_add(driver, consumer);
        gct_driver_add(driver, consumer_for(&other, gct_kind_filter(&others[i], 1)));
        gct_driver_run(driver);
        assert_int_equal(packer.packed_calls > 0, others[i] == GCT_EV_heap_size);
        g_array_unref(packer.seen);
        g_array_unref(other.seen);
    }
    gct_reader_close(context.reader);
}

static void ask_about_trace(const gct_reader *reader)
{
    const struct gct_trace_info *info = gct_reader_info(reader);
    assert_true(info->start_ns <= info->end_ns && info->ending <= GCT_ENDING_UNKNOWN);
    assert_in_range(gct_reader_event_type(reader, GCT_EV_alloc)->in_trace, false, true);
    for (size_t i = 0; i < gct_reader_damage_count(reader); i++)
        assert_int_not_equal(gct_reader_damage(reader, i)->cause, GCT_OK);
}

/* The cursors take random turns, and two of them read ahead. */
static void check_cursors(const char *path, GRand *random)
{
    enum { CURSORS = 4 };
    gct_reader *reader = open_trace(path);
    gct_filter *filters[CURSORS];
    gct_read_cursor *cursors[CURSORS];
    struct collector collectors[CURSORS];
    for (size_t i = 0; i < CURSORS; i++) {
        filters[i] = random_filter(random);
        cursors[i] = gct_cursor_open(reader, filters[i], i % 2 ? GCT_CURSOR_READS_AHEAD : 0);
        collectors[i] = new_collector(SIZE_MAX);
    }
    for (unsigned unfinished = (1U << CURSORS) - 1; unfinished != 0;) {
        uint64_t i = below(random, CURSORS);
        const struct gct_batch *batch = gct_cursor_next(cursors[i]);
        if (gct_batch_is_empty(batch))
            unfinished &= ~(1U << i);
        else
            collect(&collectors[i], batch->events, batch->count);
        ask_about_trace(reader);
    }
    for (size_t i = 0; i < CURSORS; i++) {
        gct_cursor_close(cursors[i]);
        g_autoptr(GArray) expected = read_alone(path, filters[i]);
        assert_collected(&collectors[i], expected);
        gct_filter_free(filters[i]);
    }
    gct_reader_close(reader);
}

/* A compressed SGen file is spooled by whichever cursor is ahead. */
static void test_cursors_are_independent(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    GByteArray *files[] = {make_native(random), make_sgen(random, true), make_mlpd(random)};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        for (int trial = 0; trial < 6; trial++) {
            g_autoptr(GByteArray) file = copy_of(files[i]);
            if (trial >= 2)
                damage_anywhere(file, random);
            g_autoptr(GByteArray) packed = g_byte_array_new();
            g_byte_array_set_size(packed, (guint)ZSTD_compressBound(file->len));
            g_byte_array_set_size(
                packed, (guint)ZSTD_compress(packed->data, packed->len, file->data, file->len, 1));
            save("trace", trial % 2 ? packed : file);
            check_cursors("trace", random);
        }
        g_byte_array_unref(files[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_sharing_changes_nothing_in_sound_traces),
        SCRATCH_TEST(test_sharing_changes_nothing_in_a_damaged_native_trace),
        SCRATCH_TEST(test_sharing_changes_nothing_in_other_damaged_traces),
        SCRATCH_TEST(test_no_event_is_skipped_if_the_start_is_overwritten_during_a_pass),
        SCRATCH_TEST(test_consumers_share_one_pass_unless_one_searches),
        SCRATCH_TEST(test_calls_are_packed_if_all_that_want_them_can_take_them),
        SCRATCH_TEST(test_cursors_are_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
