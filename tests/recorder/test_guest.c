/* Tests that the host behaves as it would without the recorder. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEPS_ERRNO(call)              \
    do {                               \
        errno = EDOM;                  \
        call;                          \
        assert_int_equal(errno, EDOM); \
    } while (0)

static void emit_in_child(void)
{
    KEEPS_ERRNO(gct_emit_heap_size(0));
}

static void release_once(void)
{
    hooks.wait = NULL;
    release_drain();
}

static void call_with_errno_set(void)
{
    /* Make standard error unwritable, so that writing a message also fails and sets errno. */
    assert_int_equal(dup2(open(".", O_RDONLY), STDERR_FILENO), STDERR_FILENO);
    KEEPS_ERRNO(gct_start_from_env(NULL));
    KEEPS_ERRNO(gct_start(OBJECTS(.output = "missing/trace.gct")));
    setenv(GCT_SETTINGS_VARIABLE, "level=objects,run=1f", 1);
    KEEPS_ERRNO(assert_true(gct_start_from_env(NULL)));
    KEEPS_ERRNO(gct_thread_attach());
    stall_drain();
    hooks.wait = release_once;
    KEEPS_ERRNO(emit_range(0, 0, RINGFUL));
    KEEPS_ERRNO(gct_signal_heap_size(0));
    KEEPS_ERRNO(gct_emit(0, NULL, 0));
    KEEPS_ERRNO(gct_sample(100));
    KEEPS_ERRNO(gct_set_level(GCT_LEVEL_GC));
    KEEPS_ERRNO(gct_flush_soon());
    KEEPS_ERRNO(gct_flush());
    KEEPS_ERRNO(gct_output_path());
    run_host(NULL, emit_in_child);
    KEEPS_ERRNO(gct_stop());
}

static void no_call_changes_errno(void **state)
{
    (void)state;
    run_host(NULL, call_with_errno_set);
}

static void complain_to_a_closed_pipe(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    signal(SIGPIPE, SIG_DFL);
    assert_false(gct_start(OBJECTS(.limit = 1)));
}

static void a_message_raises_no_signal(void **state)
{
    (void)state;
    run_host(NULL, complain_to_a_closed_pipe);
}

static void take_a_signal_in_turn(void)
{
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &usr1, &before);
    assert_false(sigismember(&before, SIGTERM));
    /* If the drain received this signal, the process would die. */
    kill(getpid(), SIGUSR1);
    gct_flush();
    assert_int_equal(sigwaitinfo(&usr1, NULL), SIGUSR1);
}

static void the_drain_takes_none_of_the_hosts_signals(void **state)
{
    (void)state;
    run_host(OBJECTS(), take_a_signal_in_turn);
}

static int trace_descriptor;

static int note_descriptor(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)bytes, (void)length, (void)offset;
    trace_descriptor = fd;
    return 0;
}

static void write_through_a_ring(unsigned writer)
{
    emit_range(writer + 1, 0, 3 * RINGFUL);
}

static void close_everything_and_go_on(void)
{
    hooks.write = note_descriptor;
    emit_range(0, 0, RINGFUL);
    wait_for_drain();
    int taken = trace_descriptor;
    closefrom(STDERR_FILENO + 1);
    int own = open("own", O_RDWR | O_CREAT, 0600);
    assert_int_equal(own, STDERR_FILENO + 1);
    assert_int_equal(dup2(own, taken), taken);

    emit_range(0, RINGFUL, 3 * RINGFUL);
    run_writers(2, write_through_a_ring);
    gct_flush();
    assert_complete(TRACE, GCT_ENDING_RECORDING, 3, 3 * RINGFUL);
    gct_stop();
    struct stat status;
    assert_int_equal(fstat(taken, &status), 0);
    assert_int_equal(status.st_size, 0);
}

static void the_host_may_close_all_descriptors_and_reuse_them(void **state)
{
    (void)state;
    run_host(OBJECTS(), close_everything_and_go_on);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 3, 3 * RINGFUL);
}

static int close_before_writing(int fd, const void *bytes, size_t length, uint64_t offset)
{
    (void)bytes, (void)length, (void)offset;
    static bool closes;
    closes = !closes;
    return closes ? close(fd) : 0;
}

static void close_under_the_drain(void)
{
    hooks.write = close_before_writing;
    run_writers(2, write_through_a_ring);
    emit_range(0, 0, 3 * RINGFUL);
}

static void a_descriptor_may_be_closed_just_as_the_drain_uses_it(void **state)
{
    (void)state;
    for (uint64_t limit = 0; limit <= 16U << 20; limit += 16U << 20) {
        run_host(OBJECTS(.limit = limit), close_under_the_drain);
        assert_complete(TRACE, GCT_ENDING_CLOSED, 3, 3 * RINGFUL);
        assert_files(TRACE);
    }
}

static void start_without_standard_output(void)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    close(STDOUT_FILENO);
    assert_true(gct_start(OBJECTS()));
    emit_range(0, 0, 10);
    assert_int_equal(write(STDOUT_FILENO, "not for the trace", 17), -1);
}

static void the_trace_never_becomes_standard_output(void **state)
{
    (void)state;
    run_host(NULL, start_without_standard_output);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 10);
}

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    pthread_join(main_thread, NULL);
    /* Stays alive through an idle transfer, at which the drain checks whether it is the only thread
     * left. */
    gct_emit_heap_size(0);
    while (count_of_kind(TRACE, GCT_EV_heap_size) == 0)
        g_usleep(20000);
    gct_emit_heap_size(0);
    return unused;
}

static void emit_as_the_process_ends(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGTERM));
    gct_emit_heap_size(0);
}

static void leave_by_pthread_exit(void)
{
    atexit(emit_as_the_process_ends);
    pthread_t thread;
    main_thread = pthread_self();
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_detach(thread);
    pthread_exit(NULL);
}

static void the_process_ends_with_the_hosts_last_thread(void **state)
{
    (void)state;
    run_host(OBJECTS(), leave_by_pthread_exit);
    gct_reader_close(open_whole_trace(TRACE, GCT_ENDING_CLOSED));
    assert_int_equal(count_of_kind(TRACE, GCT_EV_heap_size), 3);
}

static void emit_at_exit(void)
{
    emit_range(0, 5, 10);
}

static void emit_at_thread_end(void *unused)
{
    (void)unused;
    emit_range(1, 5, 10);
}

static void end_with_a_destructor(unsigned writer)
{
    pthread_key_t key;
    pthread_key_create(&key, emit_at_thread_end);
    pthread_setspecific(key, &main_thread);
    emit_range(writer + 1, 0, 5);
}

static void emit_while_ending(void)
{
    atexit(emit_at_exit);
    assert_true(gct_start(OBJECTS()));
    emit_range(0, 0, 5);
    run_writers(1, end_with_a_destructor);
}

static void exit_handlers_and_destructors_may_emit(void **state)
{
    (void)state;
    run_host(NULL, emit_while_ending);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 2, 10);
}

static void *emit_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    emit_range(0, 0, 2 * RINGFUL);
    gct_flush();
    gct_stop();
    return unused;
}

static void cancel_the_first_thread_to_emit(void)
{
    pthread_t thread;
    void *result = &thread;
    pthread_create(&thread, NULL, emit_while_cancelled, NULL);
    pthread_join(thread, &result);
    assert_null(result);
}

static void cancel_in_a_child(void)
{
    run_host(NULL, cancel_the_first_thread_to_emit);
}

static void no_event_is_a_cancellation_point(void **state)
{
    (void)state;
    run_host(OBJECTS(), cancel_in_a_child);
}

static void store_wildly(void)
{
    stall_drain();
    emit_range(0, 0, 10);
    /* Overwrites the header of the last event, which is a `copy`. */
    (*gct_lane.head)[-5] = 0x4141414141414141U;
    release_drain();
    emit_range(0, 10, 3 * RINGFUL);
}

static void a_wild_store_into_a_ring_stops_only_the_recording(void **state)
{
    (void)state;
    run_host_saying(OBJECTS(), store_wildly,
                    "gctrail: recording stopped: *the program overwrote the recorder's memory");
    gct_reader *reader = open_trace(TRACE);
    assert_int_equal(gct_reader_info(reader)->ending, GCT_ENDING_FAILED);
    assert_int_equal(gct_reader_damage_count(reader), 1);
    assert_int_equal(gct_reader_damage(reader, 0)->cause, GCT_ERR_RING);
    gct_reader_close(reader);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_copy), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(no_call_changes_errno),
        SCRATCH_TEST(a_message_raises_no_signal),
        SCRATCH_TEST(the_drain_takes_none_of_the_hosts_signals),
        SCRATCH_TEST(the_host_may_close_all_descriptors_and_reuse_them),
        SCRATCH_TEST(a_descriptor_may_be_closed_just_as_the_drain_uses_it),
        SCRATCH_TEST(the_trace_never_becomes_standard_output),
        SCRATCH_TEST(the_process_ends_with_the_hosts_last_thread),
        SCRATCH_TEST(exit_handlers_and_destructors_may_emit),
        SCRATCH_TEST(no_event_is_a_cancellation_point),
        SCRATCH_TEST(a_wild_store_into_a_ring_stops_only_the_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
