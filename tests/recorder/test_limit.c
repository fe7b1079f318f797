/* Tests that a size limit keeps the newest events and all names, with their original entry
 * numbers. */
#include "recorder/numbered.h"

#include <signal.h>
#include <sys/stat.h>

#define EVENTS 600000U
#define WRITERS 3

/* This is ample for the header and the names in these tests. */
#define FIXED_BYTES (96U << 10)
#define RINGS_BYTES (1U << 20)

static uint64_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (uint64_t)status.st_size;
}

/* This writer never has to wait, so the trace has no other events and each event's number equals
 * its entry. */
static void write_alone(void)
{
    for (uint64_t first = 0; first < EVENTS; first += 10000) {
        emit_range(0, first, first + 10000);
        gct_flush();
    }
}

static void write_alone_and_die(void)
{
    write_alone();
    raise(SIGKILL);
}

static void assert_newest_are_kept(enum gct_ending ending, uint64_t limit)
{
    struct tally tally = tally_trace(TRACE, ending);
    assert_true(tally.first_entry > 0);
    assert_int_equal(tally.writers[0].first, tally.first_entry);
    assert_int_equal(tally.writers[0].end, EVENTS);
    assert_int_equal(tally.writers[0].names, names_among(EVENTS));

    struct events events = {.reader = open_trace(TRACE)};
    assert_in_range(gct_reader_info(events.reader)->block_bytes, limit / 2, limit + FIXED_BYTES);
    for (const struct gct_event *event; (event = next_event(&events));) {
        struct numbered numbered = {0};
        assert_true(read_numbered(event, &numbered));
        assert_int_equal(event->entry, numbered.number);
    }
    gct_reader_close(events.reader);
}

static void the_newest_events_and_all_names_are_kept(void **state)
{
    (void)state;
    const uint64_t limits[] = {128U << 10, 300001, 1200U << 10};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        run_host(OBJECTS(.limit = limits[i]), write_alone);
        assert_newest_are_kept(GCT_ENDING_CLOSED, limits[i]);
        assert_true(size_of(TRACE) <= limits[i] + FIXED_BYTES);

        expect_death(start_host(OBJECTS(.limit = limits[i]), write_alone_and_die), SIGKILL);
        assert_newest_are_kept(GCT_ENDING_KILLED, limits[i]);
        assert_true(size_of(TRACE) <= limits[i] + FIXED_BYTES + 2 * RINGS_BYTES);
    }
}

static void a_limit_that_is_not_reached_removes_nothing(void **state)
{
    (void)state;
    run_host(OBJECTS(.limit = 1U << 30), write_alone);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, EVENTS);
    assert_true(size_of(TRACE) < 16U << 20);
}

static void write_share(unsigned writer)
{
    emit_range(writer, 0, EVENTS / WRITERS);
}

static void write_together(void)
{
    run_writers(WRITERS, write_share);
}

static void each_thread_keeps_an_unbroken_tail(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order, .limit = 1U << 20), write_together);
        struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
        assert_true(tally.first_entry > 0);
        for (unsigned i = 0; i < WRITERS; i++) {
            assert_int_equal(tally.writers[i].names, names_among(EVENTS / WRITERS));
            if (tally.writers[i].count > 0)
                assert_int_equal(tally.writers[i].end, EVENTS / WRITERS);
        }
    }
}

#define LARGEST_ITEMS (GCT_MAX_EVENT_DATA / 8)

static void write_the_largest_events(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t items[LARGEST_ITEMS];
    for (uint64_t number = 0; number < 200; number++) {
        for (size_t i = 0; i < LARGEST_ITEMS; i++)
            items[i] = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        items[LARGEST_ITEMS - 1] = number;
        gct_emit_cpu_sample(&(struct gct_u64_list){items, LARGEST_ITEMS}, NULL);
    }
}

static void the_largest_events_fit_the_smallest_limit(void **state)
{
    (void)state;
    run_host(OBJECTS(.limit = 128U << 10), write_the_largest_events);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    uint64_t last = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_cpu_sample));) {
        assert_int_equal(event->as.cpu_sample.addresses.list->count, LARGEST_ITEMS);
        last = event->as.cpu_sample.addresses.list->items[LARGEST_ITEMS - 1];
    }
    assert_int_equal(last, 199);
    gct_reader_close(events.reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_newest_events_and_all_names_are_kept),
        SCRATCH_TEST(a_limit_that_is_not_reached_removes_nothing),
        SCRATCH_TEST(each_thread_keeps_an_unbroken_tail),
        SCRATCH_TEST(the_largest_events_fit_the_smallest_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
