/* Tests that raw clones, unshare and setns work the same with and without a recording. */
#include "recorder/numbered.h"

#include <errno.h>
#include <fcntl.h>
#include <gctrail/snapshot.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void clone_and_emit_on_both_sides(void)
{
    emit_range(0, 0, 100);
    /* After this plain event, the next one takes the inline fast path. */
    gct_emit_card_scan(NULL, 0);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
    if (child == 0) {
        gct_emit_card_scan(NULL, 0);
        emit_range(1, 0, 2 * RINGFUL);
        gct_signal_heap_size(0);
        gct_flush();
        gct_snapshot_ask();
        assert_false(gct_wants(GCT_LEVEL_GC));
        exit(0);
    }
    expect_exit(child);
    emit_range(0, 100, 200);
}

static void a_raw_clone_runs_and_records_nothing(void **state)
{
    (void)state;
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), clone_and_emit_on_both_sides);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 200);
    assert_files(TRACE);
}

static void clone_in_a_forked_child(void)
{
    run_host(NULL, clone_and_emit_on_both_sides);
    clone_and_emit_on_both_sides();
}

static void a_raw_clone_is_safe_on_both_sides_of_a_fork(void **state)
{
    (void)state;
    run_host(OBJECTS(), clone_in_a_forked_child);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 200);
}

static sem_t requested;

static void note_request(void)
{
    sem_post(&requested);
}

/* The kernel allows this call to any user, but only in a process that has a single thread. */
static void unshare_between_events(void)
{
    sem_init(&requested, 0, 0);
    gct_set_snapshot_prompt(note_request);
    assert_int_equal(unshare(CLONE_VM), -1);
    for (uint64_t round = 0; round < 200; round++) {
        emit_range(0, round * 1000, (round + 1) * 1000);
        errno = EDOM;
        assert_int_equal(gct_unshare(CLONE_VM), 0);
        assert_int_equal(errno, EDOM);
    }
    gct_snapshot_ask();
    await(&requested);
}

static void our_threads_stop_for_unshare_and_restart(void **state)
{
    (void)state;
    need_unshare();
    run_host(OBJECTS(.heap = GCT_HEAP_REQUEST), unshare_between_events);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 200000);
}

static void unshare_on_a_second_thread(unsigned writer)
{
    (void)writer;
    assert_int_equal(gct_unshare(CLONE_VM), -1);
    assert_int_equal(errno, EINVAL);
}

static void ask_for_the_impossible(void)
{
    run_writers(1, unshare_on_a_second_thread);
    assert_int_equal(gct_unshare(SIGCHLD), -1);
    assert_int_equal(errno, EINVAL);
    assert_int_equal(gct_setns(-1, 0), -1);
    assert_int_equal(errno, EBADF);
    emit_range(0, 0, 2 * RINGFUL);
}

static void a_call_that_fails_unrecorded_still_fails(void **state)
{
    (void)state;
    need_unshare();
    run_host(OBJECTS(), ask_for_the_impossible);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 2 * RINGFUL);
}

static void close_a_pipe_in_a_new_table(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(gct_unshare(CLONE_FILES), 0);
    close(ends[1]);
    struct pollfd reading = {.fd = ends[0]};
    assert_int_equal(poll(&reading, 1, 0), 1);
    assert_int_equal(reading.revents, POLLHUP);
    emit_range(0, 0, 2 * RINGFUL);
}

static void our_threads_keep_no_old_descriptors_open(void **state)
{
    (void)state;
    need_unshare();
    run_host(OBJECTS(), close_a_pipe_in_a_new_table);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 2 * RINGFUL);
}

static void exit_as_process_one(void)
{
    assert_int_equal(getpid(), 1);
}

static void make_a_container(void)
{
    int error = gct_unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID) == 0 ? 0 : errno;
    if (!error)
        run_host(NULL, exit_as_process_one);
    emit_range(0, 0, 2 * RINGFUL);
    exit(error);
}

static void join_a_container(void)
{
    int ready[2];
    assert_int_equal(pipe(ready), 0);
    pid_t member = fork();
    if (member == 0) {
        int error = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 ? 0 : errno;
        if (write(ready[1], &error, sizeof error) > 0)
            pause();
        _exit(1);
    }
    int error = 0;
    assert_int_equal(read(ready[0], &error, sizeof error), sizeof error);
    const char *const kinds[] = {"user", "mnt"};
    int namespaces[G_N_ELEMENTS(kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", member, kinds[i]);
        namespaces[i] = open(path, O_RDONLY);
    }
    kill(member, SIGKILL);
    for (size_t i = 0; !error && i < G_N_ELEMENTS(kinds); i++)
        error = gct_setns(namespaces[i], 0) == 0 ? 0 : errno;
    emit_range(0, 0, 2 * RINGFUL);
    exit(error);
}

/* Some systems forbid user namespaces, and there both runs fail alike. */
static void containers_work_as_they_do_unrecorded(void **state)
{
    (void)state;
    void (*const programs[])(void) = {make_a_container, join_a_container};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        int unrecorded = 0;
        assert_true(waitpid(start_host(NULL, programs[i]), &unrecorded, 0) > 0);
        assert_true(WIFEXITED(unrecorded));
        expect_exit_status(start_host(OBJECTS(.heap = GCT_HEAP_REQUEST), programs[i]),
                           WEXITSTATUS(unrecorded));
        assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 2 * RINGFUL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_raw_clone_runs_and_records_nothing),
        SCRATCH_TEST(a_raw_clone_is_safe_on_both_sides_of_a_fork),
        SCRATCH_TEST(our_threads_stop_for_unshare_and_restart),
        SCRATCH_TEST(a_call_that_fails_unrecorded_still_fails),
        SCRATCH_TEST(our_threads_keep_no_old_descriptors_open),
        SCRATCH_TEST(containers_work_as_they_do_unrecorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
