/* Tests that under a size limit, snapshots and threads neither displace the other events nor make
 * the file grow. */
#include "recorder/numbered.h"

#include <gctrail/snapshot.h>
#include <signal.h>
#include <sys/stat.h>

#define KILOBYTE 1024U
#define TOO_LARGE "gctrail: a heap snapshot is too large for the size limit*"
#define MOST_SNAPSHOTS 200

/* This is ample for the header and the names in these tests. */
#define FIXED_BYTES (64 * KILOBYTE)

/* Each object takes a little over 8 bytes, since its address does not compress. */
static uint64_t objects_in[MOST_SNAPSHOTS];
static size_t snapshot_count;

static void pause_for_snapshot(GRand *random, uint64_t objects)
{
    gct_emit_world_stopping(1);
    gct_snapshot_begin();
    for (uint64_t i = 0; i < objects; i++) {
        uint64_t address = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        gct_emit(GCT_EV_snapshot_object,
                 (const gct_value[]){gct_u64(address), gct_u64(0), gct_u64(i)}, 3);
    }
    gct_snapshot_end(objects, 0, 0);
    gct_emit_world_restarted(1);
}

static void take_snapshots(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < snapshot_count; i++)
        pause_for_snapshot(random, objects_in[i]);
}

static void take_snapshots_and_die(void)
{
    take_snapshots();
    raise(SIGKILL);
}

static void plan(size_t count, uint64_t objects)
{
    snapshot_count = count;
    for (size_t i = 0; i < count; i++)
        objects_in[i] = objects;
}

static void assert_file_within(uint64_t limit)
{
    struct stat status;
    assert_int_equal(stat(TRACE, &status), 0);
    assert_in_range(status.st_size, 0, limit + FIXED_BYTES);
}

/* Asserts that every pause is there. Returns a text with W for each whole snapshot and - for each
 * other one. */
static char *read_snapshots(enum gct_ending ending)
{
    struct events events = {.reader = open_whole_trace(TRACE, ending)};
    assert_int_equal(gct_reader_info(events.reader)->first_entry, 0);
    GString *found = g_string_new(NULL);
    uint64_t objects = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        if (event->kind == GCT_EV_snapshot_object)
            objects += event->as.snapshot_object.size == objects;
        if (event->kind == GCT_EV_snapshot_totals) {
            g_string_append_c(found, event->as.snapshot_totals.objects == objects ? 'W' : '-');
            objects = 0;
        }
    }
    gct_reader_close(events.reader);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_world_stopping), snapshot_count);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_world_restarted), snapshot_count);
    return g_string_free(found, FALSE);
}

static void new_snapshots_replace_old_ones_and_no_pause(void **state)
{
    (void)state;
    const uint64_t limits[] = {128 * KILOBYTE, 320 * KILOBYTE, 2048 * KILOBYTE};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        /* The snapshots add up to four times the limit. */
        plan(64, limits[i] / 16 / 8);
        const struct gct_config *config = OBJECTS(.limit = limits[i], .heap = GCT_HEAP_REQUEST);
        run_host(config, take_snapshots);
        g_autofree char *closed = read_snapshots(GCT_ENDING_CLOSED);
        assert_true(g_regex_match_simple("^-+W{2,}$", closed, 0, 0));
        assert_file_within(limits[i]);

        expect_death(start_host(config, take_snapshots_and_die), SIGKILL);
        g_autofree char *killed = read_snapshots(GCT_ENDING_KILLED);
        assert_true(g_regex_match_simple("^-+W{2,}$", killed, 0, 0));
    }
}

static void an_oversized_snapshot_replaces_nothing_that_matters(void **state)
{
    (void)state;
    const struct gct_config *config = OBJECTS(.limit = 512 * KILOBYTE, .heap = GCT_HEAP_REQUEST);
    plan(12, 1000000);
    objects_in[0] = 5000;
    run_host_saying(config, take_snapshots, TOO_LARGE);
    g_autofree char *first_kept = read_snapshots(GCT_ENDING_CLOSED);
    assert_string_equal(first_kept, "W-----------");
    assert_in_range(count_of_kind(TRACE, GCT_EV_recorder_wait), 0, 3 * snapshot_count);
    assert_file_within(config->limit);

    /* When the heap has shrunk, snapshots are kept again. */
    plan(3, 5000);
    objects_in[1] = 1000000;
    run_host_saying(config, take_snapshots, TOO_LARGE);
    g_autofree char *last_kept = read_snapshots(GCT_ENDING_CLOSED);
    assert_string_equal(last_kept, "W-W");
}

static void take_snapshots_among_other_events(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t i = 0; i < 30; i++) {
        /* Sometimes the other events are replaced faster than the snapshots, and sometimes
         * slower. */
        for (unsigned count = i % 10 == 0 ? 60000 : 300; count > 0; count--)
            gct_emit_heap_size((uint64_t)g_rand_int(random) << 32 | g_rand_int(random));
        pause_for_snapshot(random, i % 20 < 10 ? 100 : 5000);
    }
    gct_emit_heap_size(0);
}

static void nothing_older_than_the_history_is_read(void **state)
{
    (void)state;
    run_host(OBJECTS(.limit = 512 * KILOBYTE, .heap = GCT_HEAP_REQUEST),
             take_snapshots_among_other_events);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    uint64_t first_entry = gct_reader_info(events.reader)->first_entry;
    assert_true(first_entry > 0);
    assert_int_equal(next_event(&events)->entry, first_entry);
    gct_reader_close(events.reader);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_snapshot_object), 10 * 100);
}

#define THREAD_NAMES 100000U

static void name_many_threads(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t thread = 1; thread <= THREAD_NAMES; thread++) {
        g_autofree char *name = g_strdup_printf("request %u", g_rand_int(random));
        gct_emit_thread_name(thread, name);
    }
}

static void the_first_threads_and_the_newest_keep_their_names(void **state)
{
    (void)state;
    run_host(OBJECTS(.limit = 128 * KILOBYTE), name_many_threads);
    assert_file_within(128 * KILOBYTE);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    assert_int_equal(next_of_kind(&events, GCT_EV_thread_name)->as.thread_name.thread, 1);
    uint64_t last = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_thread_name));)
        last = event->as.thread_name.thread;
    assert_int_equal(last, THREAD_NAMES);
    gct_reader_close(events.reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(new_snapshots_replace_old_ones_and_no_pause),
        SCRATCH_TEST(an_oversized_snapshot_replaces_nothing_that_matters),
        SCRATCH_TEST(nothing_older_than_the_history_is_read),
        SCRATCH_TEST(the_first_threads_and_the_newest_keep_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
