/* Tests long MLPD files, and MLPD files with random damage and random filters.
 * tests/cli/test_mlpd_files.py checks the events of intact files. */
#include "outcome.h"

#include "read/cursor.h"
#include "read/mlpd/mlpd.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

#define BIT_FLIPS 1000
#define MAX_HEAP_BYTES (1U << 20) /* for a fixture */
#define LENGTH_AT 4
#define TIME_BASE_AT 8

static const char *const fixtures[] = {FIXTURES "/v11.mlpd", FIXTURES "/v13-32.mlpd",
                                       FIXTURES "/v17.mlpd"};
#define FIXTURE_COUNT G_N_ELEMENTS(fixtures)

static size_t first_buffer(const GByteArray *file)
{
    return (size_t)((uint8_t *)memmem(file->data, file->len, "\x01LPM", 4) - file->data);
}

static size_t buffer_after(const GByteArray *file, size_t offset)
{
    uint32_t length = 0;
    memcpy(&length, file->data + offset + LENGTH_AT, sizeof length);
    return offset + GCT_MLPD_BUFFER_HEADER_BYTES + length;
}

static void assert_in_order(const struct outcome *outcome)
{
    for (guint i = 0; i < outcome->events->len; i++) {
        assert_int_equal(EVENT_AT(outcome, i)->entry, i);
        assert_in_range(EVENT_AT(outcome, i)->time_ns, i ? EVENT_AT(outcome, i - 1)->time_ns : 0,
                        outcome->info.end_ns);
    }
}

static gct_filter *random_filter(GRand *random, const struct outcome *all)
{
#define ANY_EVENT EVENT_AT(all, random_below(random, all->events->len))
    gct_filter *filter = gct_filter_new();
    for (size_t kinds = random_below(random, 4); kinds > 0; kinds--)
        gct_filter_add_kind(filter, ANY_EVENT->kind);
    if (random_below(random, 4) == 0)
        gct_filter_add_thread(filter, ANY_EVENT->thread);
    if (random_below(random, 4) == 0) {
        uint64_t first = ANY_EVENT->entry;
        gct_filter_set_entries(filter, first, first + random_below(random, all->events->len));
    }
    if (random_below(random, 4) == 0) {
        uint64_t one = ANY_EVENT->time_ns;
        uint64_t other = ANY_EVENT->time_ns;
        gct_filter_set_times(filter, MIN(one, other), MAX(one, other));
    }
    if (random_below(random, 6) == 0) {
        gct_filter_add_address(filter, ANY_EVENT->values[0]);
        gct_filter_add_vtable(filter, ANY_EVENT->values[1]);
        gct_filter_add_landmark(filter, ANY_EVENT->kind);
    }
    return filter;
#undef ANY_EVENT
}

/* Returns how many events passed. */
static size_t assert_filter_only_leaves_out(gct_reader *reader, const struct outcome *all,
                                            GRand *random)
{
    gct_filter *filter = random_filter(random, all);
    gct_reader_rewind(reader, filter);
    g_autoptr(outcome_t) got = read_rest(reader);
    guint passed = 0;
    for (guint i = 0; i < all->events->len; i++) {
        const struct kept *kept = EVENT_AT(all, i);
        struct gct_event event = {kept->entry,  kept->time_ns, kept->thread,  kept->kind,
                                  kept->worker, kept->flags,   kept->present, {{{0}}}};
        memcpy(event.as.values, kept->values, sizeof kept->values);
        if (!gct_filter_passes(filter, reader, &event))
            continue;
        assert_in_range(passed + 1, 1, got->events->len);
        assert_memory_equal(EVENT_AT(got, passed++), kept, sizeof *kept);
    }
    assert_int_equal(got->events->len, passed);
    gct_reader_rewind(reader, NULL);
    gct_filter_free(filter);
    return passed;
}

static size_t check_filters(const char *path, const struct outcome *all, GRand *random, int count)
{
    size_t passed = 0;
    gct_reader *reader = open_trace(path);
    while (count-- > 0)
        passed += assert_filter_only_leaves_out(reader, all, random);
    gct_reader_close(reader);
    return passed;
}

static void test_filters_change_no_event(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    for (size_t i = 0; i < FIXTURE_COUNT; i++) {
        g_autoptr(outcome_t) all = read_path(fixtures[i]);
        assert_undamaged(all);
        assert_in_order(all);
        assert_true(check_filters(fixtures[i], all, random, 300) > all->events->len);
    }
}

/* Checks that, whatever the bytes are, the reader gives events in order, gives the same ones under
 * a filter, and uses little memory. Returns whether the reader has noticed damage. */
static bool read_damaged(const GByteArray *file, GRand *random)
{
    g_autoptr(outcome_t) outcome = read_bytes(file->data, file->len);
    assert_in_range(outcome->heap_bytes, 0, MAX_HEAP_BYTES);
    assert_in_order(outcome);
    if (outcome->events->len > 0)
        check_filters("bytes", outcome, random, 1);
    for (guint i = 0; i < outcome->damage->len; i++)
        assert_in_range(DAMAGE_AT(outcome, i)->offset, 0, file->len);
    return outcome->error.cause != GCT_OK || outcome->damage->len > 0;
}

static void test_bit_flips(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    int seen = 0;
    for (size_t flip = 0; flip < BIT_FLIPS; flip++) {
        g_autoptr(GByteArray) file = load_file(fixtures[flip % FIXTURE_COUNT]);
        file->data[random_below(random, file->len)] ^= (uint8_t)(1U << random_below(random, 8));
        seen += read_damaged(file, random);
    }
    /* Without a checksum, most flips only change a value. */
    assert_true(seen > BIT_FLIPS / 20);
}

static void test_numbers_at_their_limits(void **state)
{
    (void)state;
    static const char *const numbers[] = {"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
                                          "\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
                                          "\xff\xff\xff\xff\x0f", "\xff\xff\xff\xff\x07"};
    g_autoptr(GRand) random = seeded_random();
    int seen = 0;
    for (size_t round = 0; round < 400; round++) {
        g_autoptr(GByteArray) file = load_file(fixtures[round % FIXTURE_COUNT]);
        const char *number = numbers[round % G_N_ELEMENTS(numbers)];
        size_t length = strlen(number);
        memcpy(file->data + random_below(random, file->len - length), number, length);
        seen += read_damaged(file, random);
    }
    assert_true(seen > 100);
}

static void test_cuts(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    for (size_t i = 0; i < FIXTURE_COUNT; i++) {
        g_autoptr(GByteArray) file = load_file(fixtures[i]);
        for (size_t start = first_buffer(file); start < file->len;
             start = buffer_after(file, start)) {
            g_autoptr(outcome_t) whole = read_bytes(file->data, start);
            assert_undamaged(whole);
            size_t length = buffer_after(file, start) - start;
            const size_t cuts[] = {1, GCT_MLPD_BUFFER_HEADER_BYTES, length - 1,
                                   1 + random_below(random, length - 1),
                                   1 + random_below(random, length - 1)};
            for (size_t cut = 0; cut < G_N_ELEMENTS(cuts); cut++) {
                g_autoptr(outcome_t) outcome = read_bytes(file->data, start + cuts[cut]);
                assert_only_damage(outcome, GCT_ERR_TRUNCATED, start);
                assert_in_order(outcome);
            }
        }
    }
}

/* Saves a file that repeats the fixture's buffers, each copy `step_ns` after the one before. */
static void save_copies(const char *fixture, size_t copies, uint64_t step_ns)
{
    g_autoptr(GByteArray) file = load_file(fixture);
    g_autoptr(GByteArray) all = g_byte_array_new();
    size_t first = first_buffer(file);
    g_byte_array_append(all, file->data, (guint)first);
    while (copies-- > 0) {
        g_byte_array_append(all, file->data + first, file->len - (guint)first);
        for (size_t at = first; at < file->len; at = buffer_after(file, at)) {
            uint64_t time = 0;
            memcpy(&time, file->data + at + TIME_BASE_AT, sizeof time);
            time += step_ns;
            memcpy(file->data + at + TIME_BASE_AT, &time, sizeof time);
        }
    }
    save_file("copies", all->data, all->len);
}

static size_t count_kind(const struct outcome *outcome, unsigned kind)
{
    size_t count = 0;
    for (guint i = 0; i < outcome->events->len; i++)
        count += EVENT_AT(outcome, i)->kind == kind;
    return count;
}

/* The file is long enough for the index pass to use a second thread. */
static void test_a_long_file_reads_alike_each_time(void **state)
{
    (void)state;
    const size_t copies = 120;
    g_autoptr(GRand) random = seeded_random();
    g_autoptr(outcome_t) one = read_path(fixtures[2]);
    save_copies(fixtures[2], copies, one->info.end_ns / 3);
    g_autoptr(outcome_t) first = read_path("copies");
    g_autoptr(outcome_t) second = read_path("copies");
    assert_true(first->info.file_bytes > 1U << 20);
    assert_undamaged(first);
    assert_in_order(first);
    assert_same_events(second, first);
    const unsigned kinds[] = {GCT_EV_method_enter, GCT_EV_type_name, GCT_EV_counter_name};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        assert_int_equal(count_kind(first, kinds[i]), copies * count_kind(one, kinds[i]));
    check_filters("copies", first, random, 2);
}

/* Returns how many calls the run has. */
static size_t assert_run_is_at(struct gct_call_run run, const struct outcome *all, size_t entry)
{
    assert_int_equal(run.first_entry, entry);
    assert_in_range(entry + run.count, entry + 1, all->events->len);
    for (size_t i = 0; i < run.count; i++) {
        const struct kept *kept = EVENT_AT(all, entry + i);
        assert_int_equal(run.thread, kept->thread);
        assert_int_equal(gct_call_kind(run.calls[i]), kept->kind);
        assert_int_equal(gct_call_time(run.calls[i]), kept->time_ns);
        assert_int_equal(run.calls[i].method, kept->values[0]);
    }
    return run.count;
}

static void assert_event_is_at(const gct_reader *reader, const struct gct_event *event,
                               const struct outcome *all, size_t entry)
{
    assert_int_equal(event->entry, entry);
    assert_in_range(entry, 0, all->events->len - 1);
    const struct kept *kept = EVENT_AT(all, entry);
    assert_int_equal(event->kind, kept->kind);
    const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
    for (unsigned i = 0; i < type->field_count; i++)
        assert_int_equal(digest_value(type->fields[i].type, event->as.values[i]), kept->values[i]);
}

/* Reads at least `most` events with packed calls, if there are that many. Returns their number. */
static size_t assert_packed_events(gct_reader *reader, const struct outcome *all, size_t most)
{
    g_autoptr(gct_read_cursor) cursor = gct_cursor_open(reader, NULL, GCT_CURSOR_PACKS_CALLS);
    size_t entry = 0;
    for (const struct gct_batch *batch;
         entry < most && !gct_batch_is_empty(batch = gct_cursor_next(cursor));) {
        assert_non_null(batch->runs);
        size_t run = 0;
        for (size_t i = 0; i <= batch->count; i++) {
            for (; run < batch->run_count && batch->runs[run].events_before == i; run++)
                entry += assert_run_is_at(batch->runs[run].run, all, entry);
            if (i < batch->count)
                assert_event_is_at(reader, &batch->events[i], all, entry++);
        }
    }
    return entry;
}

static void test_a_long_file_reads_alike_with_packed_calls(void **state)
{
    (void)state;
    save_copies(fixtures[2], 30, 1ULL << 40);
    g_autoptr(GByteArray) file = load_file("copies");
    /* Append more consecutive calls than a batch has room for. */
    const uint8_t call[] = {0x23, 1, 8};
    const uint64_t calls = 50000;
    uint64_t header[] = {0x4d504c01 | calls * sizeof call << 32, 1ULL << 50, 0, 0, 1000, 0};
    g_byte_array_append(file, (const uint8_t *)header, sizeof header);
    for (uint64_t i = 0; i < calls; i++)
        g_byte_array_append(file, call, sizeof call);
    g_autoptr(outcome_t) all = read_bytes(file->data, file->len);
    assert_undamaged(all);
    gct_reader *reader = open_trace("bytes");
    assert_true(assert_packed_events(reader, all, 3000) >= 3000);
    assert_int_equal(assert_packed_events(reader, all, SIZE_MAX), all->events->len);
    gct_reader_rewind(reader, NULL);
    g_autoptr(outcome_t) again = read_rest(reader);
    assert_same_events(again, all);
    assert_packed_events(reader, all, 1);
    gct_reader_close(reader);
}

#define RECORDS_IN_BUFFER 250U
#define RECORD_BYTES 256U

/* Saves a file of version 11, which has no sync points. Its buffers are full of long records that
 * are a nanosecond apart. */
static void save_long_file(size_t buffers, uint64_t step_ns)
{
    g_autoptr(GByteArray) file = load_file(fixtures[0]);
    g_byte_array_set_size(file, (guint)first_buffer(file));
    uint8_t record[RECORD_BYTES] = {0x02, 1, 4 /* the name of a domain */};
    memset(record + 5, 'n', sizeof record - 6);
    for (uint64_t i = 0; i < buffers; i++) {
        uint64_t header[] = {0x4d504c01 | (uint64_t)RECORDS_IN_BUFFER * RECORD_BYTES << 32,
                             i * step_ns,
                             0,
                             0,
                             1000 + i % 7,
                             0};
        g_byte_array_append(file, (const uint8_t *)header, sizeof header);
        for (size_t count = 0; count < RECORDS_IN_BUFFER; count++)
            g_byte_array_append(file, record, sizeof record);
    }
    save_file("long", file->data, file->len);
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Returns 0 under a sanitizer, which replaces malloc. */
static size_t peak_heap_of_reading(size_t buffers, uint64_t step_ns)
{
    save_long_file(buffers, step_ns);
    size_t before = heap_bytes();
    size_t peak = before;
    gct_reader *reader = open_trace("long");
    struct events events = {.reader = reader};
    size_t count = 0;
    uint64_t time_ns = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        assert_true(event->time_ns >= time_ns);
        time_ns = event->time_ns;
        assert_int_equal(strlen(event->as.domain_name.name.text), RECORD_BYTES - 6);
        if (count++ % 1000 == 0)
            peak = MAX(peak, heap_bytes());
    }
    assert_int_equal(count, buffers * RECORDS_IN_BUFFER);
    gct_reader_close(reader);
    return peak - before;
}

static void test_memory_stays_flat(void **state)
{
    (void)state;
    /* Each file is 32 MB. In the first only a few buffers overlap in time, and in the second all
     * do. */
    assert_in_range(peak_heap_of_reading(500, 100), 0, 1U << 20);
    assert_in_range(peak_heap_of_reading(500, 0), 0, 10U << 20);
}

static void test_the_buffers_of_one_thread_share_their_index(void **state)
{
    (void)state;
    const uint64_t buffers = 20000;
    g_autoptr(GByteArray) file = load_file(fixtures[2]);
    g_byte_array_set_size(file, (guint)first_buffer(file));
    const uint8_t call[] = {0x23, 1, 8};
    for (uint64_t i = 0; i < buffers; i++) {
        uint64_t header[] = {0x4d504c01 | sizeof call << 32, 10 * i, 0, 0, 1000, 16 * i};
        g_byte_array_append(file, (const uint8_t *)header, sizeof header);
        g_byte_array_append(file, call, sizeof call);
    }
    g_autoptr(outcome_t) all = read_bytes(file->data, file->len);
    assert_undamaged(all);
    assert_in_range(all->heap_bytes, 0, MAX_HEAP_BYTES);
    assert_int_equal(all->events->len, buffers);
    for (uint64_t i = 0; i < buffers; i++) {
        assert_int_equal(EVENT_AT(all, i)->time_ns, 10 * i + 1);
        assert_int_equal(EVENT_AT(all, i)->values[0], 16 * i + 8);
    }
    g_autoptr(GRand) random = seeded_random();
    check_filters("bytes", all, random, 10);
}

static void test_a_file_that_changes_while_it_is_read(void **state)
{
    (void)state;
    for (int shrinks = 0; shrinks < 2; shrinks++) {
        save_long_file(3, 1000);
        gct_reader *reader = open_trace("long");
        off_t half = (off_t)gct_reader_info(reader)->file_bytes / 2;
        assert_int_equal(truncate("long", half), 0);
        assert_int_equal(truncate("long", shrinks ? half : 2 * half + 1), 0);
        g_autoptr(outcome_t) outcome = read_rest(reader);
        assert_true(outcome->damage->len > 0);
        assert_int_equal(DAMAGE_AT(outcome, 0)->cause,
                         shrinks ? GCT_ERR_TRUNCATED : GCT_ERR_BAD_BUFFER);
        assert_true(outcome->events->len >= RECORDS_IN_BUFFER);
        gct_reader_close(reader);
    }
}

static void test_statistics_and_properties(void **state)
{
    (void)state;
    g_autoptr(GByteArray) file = load_file(fixtures[2]);
    g_autoptr(outcome_t) all = read_path(fixtures[2]);
    gct_reader *reader = open_trace(fixtures[2]);
    g_autofree struct gct_mlpd_statistics *statistics = g_new(struct gct_mlpd_statistics, 1);
    assert_true(gct_mlpd_read_statistics(reader, statistics));
    uint64_t bytes = first_buffer(file) + statistics->buffers * GCT_MLPD_BUFFER_HEADER_BYTES;
    for (size_t tag = 0; tag < GCT_MLPD_TAGS; tag++)
        bytes += statistics->tags[tag].total_bytes;
    assert_int_equal(bytes, file->len);
    assert_int_equal(statistics->tags[0x23].count, count_kind(all, GCT_EV_method_enter));
    /* The smallest record has a tag, a time and a method of one byte each. In the largest, the time
     * takes up to four bytes and the method up to seven. */
    assert_int_equal(statistics->tags[0x23].least_bytes, 3);
    assert_in_range(statistics->tags[0x23].most_bytes, 9, 13);

    const char *const properties[][2] = {
        {GCT_MLPD_VERSION_KEY, "17"},        {GCT_MLPD_PROFILER_KEY, "3.0"},
        {GCT_MLPD_POINTER_BYTES_KEY, "8"},   {GCT_MLPD_TIMER_COST_KEY, "31"},
        {GCT_MLPD_PORT_KEY, "50123"},        {GCT_MLPD_ARCHITECTURE_KEY, "x86-64"},
        {GCT_MLPD_SYSTEM_KEY, "linux"},      {GCT_MLPD_HEADER_CLOCK_KEY, "5000000007"},
        {GCT_MLPD_ORIGIN_KEY, "5000001000"}, {GCT_MLPD_FIRST_BUFFER_KEY, "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        assert_string_equal(gct_reader_property(reader, properties[i][0]), properties[i][1]);
    gct_reader_close(reader);

    save_copies(fixtures[2], 2, (uint64_t)-700);
    reader = open_trace("copies");
    assert_string_equal(gct_reader_property(reader, GCT_MLPD_FIRST_BUFFER_KEY), "700");
    gct_reader_close(reader);
}

/* An argument is a pattern for the tests to run. */
int main(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_filters_change_no_event),
        SCRATCH_TEST(test_bit_flips),
        SCRATCH_TEST(test_numbers_at_their_limits),
        SCRATCH_TEST(test_cuts),
        SCRATCH_TEST(test_a_long_file_reads_alike_each_time),
        SCRATCH_TEST(test_a_long_file_reads_alike_with_packed_calls),
        SCRATCH_TEST(test_memory_stays_flat),
        SCRATCH_TEST(test_the_buffers_of_one_thread_share_their_index),
        SCRATCH_TEST(test_a_file_that_changes_while_it_is_read),
        SCRATCH_TEST(test_statistics_and_properties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
