/* Compares the vector loops of the MLPD reader with the portable ones. Random captures, made of the
 * records that those loops take, are read once with each, and must give the same events and the
 * same damage. */
#include "outcome.h"

#include "base/x86_features.h"
#include "read/cursor.h"
#include "read/mlpd/mlpd.h"

#include <string.h>

#define CAPTURES 150
#define BUFFER_MAGIC 0x4d504c01U
#define OBJECT_TAG 0x26
#define MOVES_TAG 0x31
#define RESIZE_TAG 0x21

/* The random captures take their file header from these fixtures. */
static const struct version {
    const char *fixture;
    bool has_generations;
} versions[] = {{FIXTURES "/v13-32.mlpd", false}, {FIXTURES "/v17.mlpd", true}};

static bool use_vectors;
static unsigned choices_made;

/* The linker puts this in place of gct_mlpd_processor_suits_vectors. */
bool choose_loops(void) __asm__("__wrap_gct_mlpd_processor_suits_vectors");
bool choose_loops(void)
{
    choices_made++;
    return use_vectors;
}

struct writer {
    GRand *random;
    GByteArray *file;
    bool has_generations;
    size_t one_long_in; /* one in this many numbers may take more than three bytes */
};

static void put_byte(struct writer *writer, size_t byte)
{
    g_byte_array_append(writer->file, &(uint8_t){(uint8_t)byte}, 1);
}

static void put_number(struct writer *writer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_byte(writer, number | 0x80);
    put_byte(writer, number);
}

/* Writes a number of up to `most_bytes` random digits, which is valid as signed and as unsigned. */
static void put_any_number(struct writer *writer, size_t most_bytes)
{
    bool may_be_long = random_below(writer->random, writer->one_long_in) == 0;
    for (size_t more = random_below(writer->random, may_be_long ? most_bytes : 3); more > 0; more--)
        put_byte(writer, 0x80 | random_below(writer->random, 0x80));
    put_byte(writer, random_below(writer->random, 0x80));
}

static void begin_record(struct writer *writer, size_t tag)
{
    put_byte(writer, tag);
    put_any_number(writer, 6);
}

static void put_pairs(struct writer *writer, size_t count)
{
    for (size_t i = 0; i < 2 * count; i++)
        put_any_number(writer, 9);
}

/* Most counts are small. Some take two bytes, or exceed the room in a batch of events. */
static size_t random_count(struct writer *writer)
{
    return random_below(writer->random, random_below(writer->random, 40) == 0 ? 600 : 8);
}

static void put_call(struct writer *writer)
{
    begin_record(writer, 0x13 + 0x10 * random_below(writer->random, 3));
    put_any_number(writer, 9);
}

static void put_object(struct writer *writer)
{
    begin_record(writer, OBJECT_TAG);
    put_pairs(writer, 1); /* the object and its vtable */
    /* A size of 0 continues the object before. Mono writes one of 2 GiB sign-extended. */
    const uint64_t sizes[] = {0, 16, 24, 40, 4000, 1 << 20, (uint64_t)INT32_MIN};
    put_number(writer, sizes[random_below(writer->random, G_N_ELEMENTS(sizes))]);
    if (writer->has_generations)
        put_byte(writer, random_below(writer->random, random_count(writer) > 7 ? 256 : 2));
    size_t references = random_count(writer);
    put_number(writer, references);
    put_pairs(writer, references);
}

static void put_moves(struct writer *writer)
{
    begin_record(writer, MOVES_TAG);
    size_t moves = random_count(writer);
    put_number(writer, 2 * moves);
    put_pairs(writer, moves);
}

/* No vector loop takes this record. */
static void put_resize(struct writer *writer)
{
    begin_record(writer, RESIZE_TAG);
    put_any_number(writer, 5);
}

static void put_buffer(struct writer *writer, uint64_t thread, uint64_t time_base)
{
    static void (*const put_record[])(struct writer *) = {put_call, put_call, put_object, put_moves,
                                                          put_resize};
    uint64_t header[] = {BUFFER_MAGIC, time_base, 0x7f0000000000, 0xfe000000000, thread, 0x5500000};
    size_t start = writer->file->len;
    g_byte_array_append(writer->file, (const uint8_t *)header, sizeof header);
    for (size_t runs = 1 + random_below(writer->random, 6); runs > 0; runs--) {
        size_t kind = random_below(writer->random, G_N_ELEMENTS(put_record));
        for (size_t records = 1 + random_below(writer->random, 60); records > 0; records--)
            put_record[kind](writer);
    }
    uint32_t length = (uint32_t)(writer->file->len - start - sizeof header);
    memcpy(writer->file->data + start + sizeof(uint32_t), &length, sizeof length);
}

/* The buffers of different threads overlap in time in some captures, and not in others. */
static GByteArray *random_capture(GRand *random)
{
    const struct version *version = &versions[random_below(random, G_N_ELEMENTS(versions))];
    struct writer writer = {random, load_file(version->fixture), version->has_generations,
                            (size_t)1 << random_below(random, 10)};
    const uint8_t *first_buffer = memmem(writer.file->data, writer.file->len, "\x01LPM", 4);
    g_byte_array_set_size(writer.file, (guint)(first_buffer - writer.file->data));
    uint64_t spacing = 1ULL << (20 + random_below(random, 30));
    for (uint64_t i = 0, buffers = 1 + random_below(random, 4); i < buffers; i++)
        put_buffer(&writer, 1000 + i, (i + 1) * spacing);
    return writer.file;
}

/* Reads the file "capture". A filter of one kind makes the reader step over the other kinds. */
static struct outcome *read_with(bool vectors, const gct_filter *filter)
{
    unsigned choices_before = choices_made;
    use_vectors = vectors;
    gct_reader *reader = open_trace("capture");
    assert_int_not_equal(choices_made, choices_before);
    gct_reader_rewind(reader, filter);
    struct outcome *outcome = read_rest(reader);
    gct_reader_close(reader);
    return outcome;
}

static void append_call(GArray *calls, unsigned kind, uint64_t time_ns, uint64_t method)
{
    uint64_t call[] = {kind, time_ns, method};
    g_array_append_vals(calls, call, 1);
}

static void append_calls(GArray *calls, const struct gct_batch *batch)
{
    size_t next_run = 0;
    for (size_t i = 0; i <= batch->count; i++) {
        while (next_run < batch->run_count && batch->runs[next_run].events_before == i) {
            struct gct_call_run run = batch->runs[next_run++].run;
            for (const struct gct_packed_call *at = run.calls; at < run.calls + run.count; at++)
                append_call(calls, gct_call_kind(*at), gct_call_time(*at), at->method);
        }
        const struct gct_event *event = &batch->events[i];
        if (i < batch->count && event->kind >= GCT_EV_method_enter &&
            event->kind <= GCT_EV_method_unwind)
            append_call(calls, event->kind, event->time_ns, event->as.method_enter.method);
    }
}

/* Returns the calls that a cursor packs into runs, together with those that it leaves as events. */
static GArray *packed_calls_with(bool vectors)
{
    use_vectors = vectors;
    gct_reader *reader = open_trace("capture");
    gct_read_cursor *cursor = gct_cursor_open(reader, NULL, GCT_CURSOR_PACKS_CALLS);
    GArray *calls = g_array_new(false, false, 3 * sizeof(uint64_t));
    for (const struct gct_batch *batch; !gct_batch_is_empty(batch = gct_cursor_next(cursor));)
        append_calls(calls, batch);
    gct_cursor_close(cursor);
    gct_reader_close(reader);
    return calls;
}

static void assert_same_outcome(const gct_filter *filter)
{
    g_autoptr(outcome_t) portable = read_with(false, filter);
    g_autoptr(outcome_t) vector = read_with(true, filter);
    assert_same_events(vector, portable);
    assert_int_equal(vector->info.end_ns, portable->info.end_ns);
    assert_int_equal(vector->damage->len, portable->damage->len);
    for (guint i = 0; i < portable->damage->len; i++) {
        assert_int_equal(DAMAGE_AT(vector, i)->cause, DAMAGE_AT(portable, i)->cause);
        assert_int_equal(DAMAGE_AT(vector, i)->offset, DAMAGE_AT(portable, i)->offset);
    }
}

static void assert_both_read_alike(void)
{
    assert_same_outcome(NULL);
    const unsigned kinds[] = {GCT_EV_method_leave, GCT_EV_snapshot_reference, GCT_EV_copy,
                              GCT_EV_heap_size};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        gct_filter *filter = gct_filter_new();
        gct_filter_add_kind(filter, kinds[i]);
        assert_same_outcome(filter);
        gct_filter_free(filter);
    }
    g_autoptr(GArray) portable = packed_calls_with(false);
    g_autoptr(GArray) vector = packed_calls_with(true);
    assert_int_equal(vector->len, portable->len);
    assert_memory_equal(vector->data, portable->data,
                        (size_t)portable->len * g_array_get_element_size(portable));
}

static void avx2_reads_whole_captures_alike(void **state)
{
    (void)state;
    if (!GCT_PROCESSOR_HAS(GCT_AVX2_FEATURES))
        skip();
    g_autoptr(GRand) random = seeded_random();
    for (int i = 0; i < CAPTURES; i++) {
        g_autoptr(GByteArray) file = random_capture(random);
        save_file("capture", file->data, file->len);
        g_autoptr(outcome_t) whole = read_with(false, NULL);
        assert_undamaged(whole);
        assert_both_read_alike();
    }
}

static void avx2_reads_damaged_captures_alike(void **state)
{
    (void)state;
    if (!GCT_PROCESSOR_HAS(GCT_AVX2_FEATURES))
        skip();
    g_autoptr(GRand) random = seeded_random();
    for (int i = 0; i < CAPTURES; i++) {
        g_autoptr(GByteArray) file = random_capture(random);
        const uint8_t *first_buffer = memmem(file->data, file->len, "\x01LPM", 4);
        size_t start = (size_t)(first_buffer - file->data) + GCT_MLPD_BUFFER_HEADER_BYTES;
        size_t place = start + random_below(random, file->len - start);
        if (g_rand_boolean(random))
            file->data[place] ^= (uint8_t)(1U << random_below(random, 8));
        else
            g_byte_array_set_size(file, (guint)place);
        save_file("capture", file->data, file->len);
        assert_both_read_alike();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(avx2_reads_whole_captures_alike),
        SCRATCH_TEST(avx2_reads_damaged_captures_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
