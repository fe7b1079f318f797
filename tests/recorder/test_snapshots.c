/* Tests when snapshots are due, and when the recorder asks the runtime to collect for one. */
#include "recorder/host.h"

#include <gctrail/snapshot.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

static void take_snapshot(void)
{
    gct_snapshot_begin();
    gct_snapshot_end(0, 0, 0);
}

static void find_none_due(void)
{
    gct_snapshot_ask();
    assert_false(gct_snapshot_wanted() || gct_snapshot_due(false));
    take_snapshot();
}

static void none_is_due_unless_the_settings_say_so(void **state)
{
    (void)state;
    run_host(NULL, find_none_due);
    run_host(OBJECTS(), find_none_due);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_snapshot_end), 1);
}

static void count_collections(void)
{
    for (int collection = 1; collection <= 9; collection++) {
        assert_false(gct_snapshot_due(true));
        assert_int_equal(gct_snapshot_due(false), collection % 3 == 0);
    }
    gct_snapshot_ask();
    assert_true(gct_snapshot_wanted() && gct_snapshot_due(true));
    gct_snapshot_begin();
    assert_true(gct_snapshot_wanted());
    gct_snapshot_end(0, 0, 0);
    assert_false(gct_snapshot_wanted());
}

static void every_nth_counts_the_programs_own_collections(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_MAJOR, .heap_every = 3), count_collections);
}

static void allocate(size_t bytes)
{
    for (size_t done = 0; done < bytes; done += 1024) {
        gct_sample(1024);
        gct_snapshot_count_allocation(1024);
    }
}

static void count_bytes(void)
{
    for (int round = 0; round < 5; round++) {
        allocate(round == 0 ? 768 << 10 : 512 << 10);
        assert_false(gct_snapshot_due(false));
        allocate(512 << 10);
        assert_true(gct_snapshot_wanted());
        take_snapshot();
    }
}

static void a_size_counts_each_byte_once_at_any_level(void **state)
{
    (void)state;
    struct gct_config config = {.heap = GCT_HEAP_SIZE, .heap_every = 1 << 20};
    for (config.level = GCT_LEVEL_GC; config.level <= GCT_LEVEL_OBJECTS; config.level++)
        run_host(&config, count_bytes);
}

static sem_t requested;
static _Atomic bool request_has_returned;

static void note_request(void)
{
    sem_post(&requested);
}

static void handle_request_slowly(void)
{
    sem_post(&requested);
    usleep(50000);
    request_has_returned = true;
}

static void await_request(void (*callback)(void))
{
    sem_init(&requested, 0, 0);
    gct_set_snapshot_prompt(callback);
    gct_snapshot_ask();
    await(&requested);
}

static void ignore_a_request(void)
{
    await_request(note_request);
    await(&requested);
    await(&requested);
}

static void an_ignored_collection_request_is_repeated(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), ignore_a_request);
}

static void remove_the_callback(void)
{
    await_request(handle_request_slowly);
    gct_set_snapshot_prompt(NULL);
    assert_true(request_has_returned);
}

static void removing_the_callback_waits_until_it_returns(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), remove_the_callback);
}

static unsigned count_channels(void)
{
    unsigned count = 0;
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        count += target && g_str_has_prefix(target, "/memfd:gctrail");
    }
    return count;
}

static void be_a_child(void)
{
    assert_int_equal(count_channels(), 0);
    assert_false(gct_snapshot_wanted());
    await_request(note_request);
    assert_int_equal(count_channels(), 1);
    take_snapshot();
}

static void fork_with_one_wanted(void)
{
    gct_snapshot_ask();
    run_host(NULL, be_a_child);
    assert_true(gct_snapshot_wanted());
    gct_stop();
    assert_int_equal(count_channels(), 0);
}

static void a_forked_child_handles_its_own_requests(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), fork_with_one_wanted);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_snapshot_end), 0);
}

static void leave_by_pthread_exit(void)
{
    pthread_exit(NULL);
}

static void the_requesting_thread_keeps_no_process_alive(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), leave_by_pthread_exit);
    gct_reader_close(open_whole_trace(TRACE, GCT_ENDING_CLOSED));
}

static void start_where_files_cannot_grow(void)
{
    close(STDERR_FILENO);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1024, 1024});
    assert_false(gct_start(OBJECTS(.heap = GCT_HEAP_MAJOR)));
    assert_false(gct_snapshot_due(false));
}

static void a_limit_on_files_does_not_kill_the_host(void **state)
{
    (void)state;
    run_host(NULL, start_where_files_cannot_grow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(none_is_due_unless_the_settings_say_so),
        SCRATCH_TEST(every_nth_counts_the_programs_own_collections),
        SCRATCH_TEST(a_size_counts_each_byte_once_at_any_level),
        SCRATCH_TEST(an_ignored_collection_request_is_repeated),
        SCRATCH_TEST(removing_the_callback_waits_until_it_returns),
        SCRATCH_TEST(a_forked_child_handles_its_own_requests),
        SCRATCH_TEST(the_requesting_thread_keeps_no_process_alive),
        SCRATCH_TEST(a_limit_on_files_does_not_kill_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
