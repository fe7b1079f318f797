/* Tests which file a process records to, and what happens when it cannot. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void emit_ten(void)
{
    emit_range(0, 0, 10);
}

static struct stat status_of(const char *path)
{
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static void assert_contents(const char *path, const char *expected)
{
    g_autofree char *contents = NULL;
    assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    assert_string_equal(contents, expected);
}

static void record_with_an_open_umask(void)
{
    umask(0);
    assert_true(gct_start(NULL));
    assert_int_equal(status_of(TRACE).st_mode, S_IFREG | 0600);
}

static void an_empty_file_is_replaced_by_a_private_one_and_not_written_to(void **state)
{
    (void)state;
    assert_true(g_file_set_contents(TRACE, "", -1, NULL));
    assert_int_equal(link(TRACE, "link"), 0);
    run_host(NULL, record_with_an_open_umask);
    assert_int_equal(status_of(TRACE).st_mode, S_IFREG | 0600);
    assert_contents("link", "");
    assert_files("link " TRACE);
}

/* The trace is prepared first and renamed into place. If it were created under its final name, a
 * reader could find it empty, and a kill could leave it so. */
static void a_new_trace_is_readable_as_soon_as_it_has_its_name(void **state)
{
    (void)state;
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    assert_true(inotify_add_watch(watcher, ".", IN_CREATE | IN_MOVED_TO) >= 0);
    run_host(OBJECTS(), emit_ten);
    _Alignas(struct inotify_event) char events[4096];
    ssize_t length = read(watcher, events, sizeof events);
    close(watcher);
    uint32_t arrivals = 0;
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(events + at);
        arrivals |= g_str_equal(event->name, TRACE) ? event->mask : 0;
        at += (ssize_t)(sizeof *event + event->len);
    }
    assert_int_equal(arrivals, IN_MOVED_TO);
}

static void a_link_is_followed(void **state)
{
    (void)state;
    assert_true(g_file_set_contents("target", "", -1, NULL));
    assert_int_equal(symlink("target", TRACE), 0);
    run_host(OBJECTS(), emit_ten);
    assert_true(S_ISLNK(status_of(TRACE).st_mode));
    assert_complete("target", GCT_ENDING_CLOSED, 1, 10);
}

static const char *output;

static void run_on_without_a_trace(void)
{
    /* Drop all capabilities, since with them root may write anywhere. */
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
    assert_false(gct_start(OBJECTS(.output = output)));
    assert_false(gct_start(OBJECTS(.output = output)));
    assert_null(gct_output_path());
    emit_ten();
    gct_flush();
}

static void assert_refused(const char *path, const char *reason)
{
    output = path;
    g_autofree char *pattern =
        g_strdup_printf("gctrail: not recording: cannot create *%s: %s", path, reason);
    run_host_saying(NULL, run_on_without_a_trace, pattern);
}

static void an_unusable_output_is_refused_and_left_alone(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("fifo", 0666) | mkdir("folder", 0555) | symlink("nothing", "dangling") |
                         symlink("loop", "loop"),
                     0);
    assert_true(g_file_set_contents_full("read-only", "old", -1, 0, 0444, NULL));
    assert_refused("fifo", "it is not a regular file");
    assert_refused("folder", "it is not a regular file");
    assert_refused("dangling", "it is not a regular file");
    assert_refused("loop", "Too many levels of symbolic links");
    assert_refused("missing/trace.gct", "No such file or directory");
    assert_refused("read-only/trace.gct", "Not a directory");
    assert_refused("folder/trace.gct", "Permission denied");
    assert_refused("read-only", "Permission denied");
    assert_contents("read-only", "old");
    assert_files("dangling fifo folder loop read-only");
}

#define RIVALS 6

static pthread_barrier_t *barrier;

static void record_beside_rivals(void)
{
    pthread_barrier_wait(barrier);
    assert_true(gct_start(OBJECTS(.output = "a.b.gct")));
    emit_ten();
    pthread_barrier_wait(barrier);
}

static void of_processes_that_start_together_one_gets_the_name(void **state)
{
    (void)state;
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    barrier = shared_memory(sizeof *barrier);
    pthread_barrier_init(barrier, &attributes, RIVALS);
    pid_t hosts[RIVALS];
    for (size_t i = 0; i < RIVALS; i++)
        hosts[i] = start_host(NULL, record_beside_rivals);
    for (size_t i = 0; i < RIVALS; i++)
        expect_exit(hosts[i]);
    gct_reader *first = open_trace("a.b.gct");
    for (size_t i = 0; i < RIVALS; i++) {
        bool is_first = g_ascii_strtoll(gct_reader_property(first, "pid"), NULL, 10) == hosts[i];
        g_autofree char *path = g_strdup_printf(is_first ? "a.b.gct" : "a.b.%d.gct", hosts[i]);
        assert_complete(path, GCT_ENDING_CLOSED, 1, 10);
        assert_int_equal(unlink(path), 0);
    }
    gct_reader_close(first);
    assert_files("");
}

static void only_a_new_run_replaces_a_finished_trace(void **state)
{
    (void)state;
    run_host(OBJECTS(.output = "plain", .run = 1), emit_ten);
    pid_t second = start_host(OBJECTS(.output = "plain", .run = 1), gct_flush);
    expect_exit(second);
    g_autofree char *both = g_strdup_printf("plain plain.%d", second);
    assert_files(both);
    assert_complete("plain", GCT_ENDING_CLOSED, 1, 10);
    run_host(OBJECTS(.output = "plain", .run = 2), gct_flush);
    g_autofree char *all = g_strconcat(both, " plain.old", NULL);
    assert_files(all);
    assert_complete("plain", GCT_ENDING_CLOSED, 0, 0);
    assert_complete("plain.old", GCT_ENDING_CLOSED, 1, 10);
}

static void emit_and_exec(void)
{
    emit_ten();
    execlp("true", "true", NULL);
    fail();
}

static void events_survive_an_exec(void **state)
{
    (void)state;
    run_host(OBJECTS(), emit_and_exec);
    assert_complete(TRACE, GCT_ENDING_KILLED, 1, 10);
}

static void move_self_and_trace(void)
{
    emit_range(0, 0, 5);
    assert_int_equal(rename(TRACE, "moved.gct") | chdir("/"), 0);
    emit_range(0, 5, 10);
}

static void a_trace_may_be_renamed_while_it_is_recorded(void **state)
{
    (void)state;
    run_host(OBJECTS(), move_self_and_trace);
    assert_complete("moved.gct", GCT_ENDING_CLOSED, 1, 10);
    assert_files("moved.gct");
}

static void limit_files_to(rlim_t bytes)
{
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}), 0);
}

static void start_under_a_small_size_limit(void)
{
    limit_files_to(100000);
    assert_false(gct_start(NULL));
}

static void a_failed_start_leaves_the_old_trace(void **state)
{
    (void)state;
    assert_true(g_file_set_contents(TRACE, "old", -1, NULL));
    run_host_saying(NULL, start_under_a_small_size_limit,
                    "gctrail: not recording: cannot create */trace.gct: File too large");
    assert_contents(TRACE, "old");
    assert_files(TRACE);
}

/* Every event that was committed while the recorder still worked must be in the trace. */
static void write_until_recording_stops(int cause)
{
    uint64_t count = 0;
    while (gct_wants(GCT_LEVEL_GC))
        emit_numbered(0, count++);
    emit_range(0, count, count + 2 * RINGFUL);
    gct_stop();
    struct tally tally = tally_trace(TRACE, GCT_ENDING_FAILED);
    assert_int_equal(tally.writers[0].first, 0);
    assert_in_range(tally.writers[0].count, MAX(count, 1) - 1, count);
    gct_reader *reader = open_trace(TRACE);
    assert_int_equal(gct_reader_info(reader)->failure_errno, cause);
    gct_reader_close(reader);
}

static void outgrow_the_size_limit(void)
{
    limit_files_to(3U << 20);
    write_until_recording_stops(EFBIG);
}

static void the_file_size_limit_stops_the_recording_but_not_the_host(void **state)
{
    (void)state;
    run_host_saying(OBJECTS(), outgrow_the_size_limit,
                    "gctrail: recording stopped: cannot write */trace.gct: File too large");
}

static unsigned writes_before_failure;

static int fail_one_write(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)fd, (void)bytes, (void)length, (void)offset;
    return writes_before_failure-- == 0 ? ENOSPC : 0;
}

static void fill_the_disk(void)
{
    hooks.write = fail_one_write;
    write_until_recording_stops(ENOSPC);
}

static void any_write_may_fail(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 20; round++) {
        writes_before_failure = round / 2;
        run_host_saying(OBJECTS(.limit = round % 2 << 24), fill_the_disk,
                        "gctrail: recording stopped: cannot write *: No space left on device");
    }
}

int main(void)
{
    hosts_find_earlier_traces = true;
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_empty_file_is_replaced_by_a_private_one_and_not_written_to),
        SCRATCH_TEST(a_new_trace_is_readable_as_soon_as_it_has_its_name),
        SCRATCH_TEST(a_link_is_followed),
        SCRATCH_TEST(an_unusable_output_is_refused_and_left_alone),
        SCRATCH_TEST(of_processes_that_start_together_one_gets_the_name),
        SCRATCH_TEST(only_a_new_run_replaces_a_finished_trace),
        SCRATCH_TEST(events_survive_an_exec),
        SCRATCH_TEST(a_trace_may_be_renamed_while_it_is_recorded),
        SCRATCH_TEST(a_failed_start_leaves_the_old_trace),
        SCRATCH_TEST(the_file_size_limit_stops_the_recording_but_not_the_host),
        SCRATCH_TEST(any_write_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
