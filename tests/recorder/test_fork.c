/* Tests the children of a recording process. It does not run under TSan, which does not let a
 * forked child start threads. */
#include "container/layout.h"
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static struct shared {
    pid_t child;
    pid_t grandchild;
    sem_t go;
    sem_t done;
} * shared;

static const char *trace_of(pid_t process)
{
    static char path[32];
    g_snprintf(path, sizeof path, "trace.%d.gct", process);
    return path;
}

/* Asserts the trace's sequence of type names and heap sizes, and that its entries are
 * consecutive. */
static void assert_names_and_sizes(const char *path, enum gct_ending ending, const char *expected)
{
    g_autoptr(GString) sequence = g_string_new("");
    struct events events = {.reader = open_whole_trace(path, ending)};
    uint64_t entry = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        assert_int_equal(event->entry, entry++);
        if (event->kind == GCT_EV_type_name)
            g_string_append_printf(sequence, " %s", event->as.type_name.name.text);
        if (event->kind == GCT_EV_heap_size)
            g_string_append_printf(sequence, " %d", (int)event->as.heap_size.size);
    }
    assert_string_equal(g_strchug(sequence->str), expected);
    gct_reader_close(events.reader);
}

static void be_grandchild(void)
{
    gct_emit_heap_size(4);
    assert_int_equal(gct_thread_id(), getpid());
}

static void be_child(void)
{
    gct_emit_type_name(NULL, "Child");
    gct_emit_heap_size(2);
    assert_true(g_str_has_suffix(gct_output_path(), trace_of(getpid())));
    expect_exit(shared->grandchild = start_host(NULL, be_grandchild));
}

static void be_parent(void)
{
    gct_emit_type_name(NULL, "Early");
    gct_emit_heap_size(1);
    gct_flush();
    gct_emit_type_name(NULL, "Unflushed");
    pid_t child = shared->child = start_host(NULL, be_child);
    gct_emit_type_name(NULL, "Later");
    expect_exit(child);
    gct_emit_heap_size(3);
}

static void a_child_has_its_own_trace_with_the_names_so_far(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 4; round++) {
        pid_t parent = start_host(OBJECTS(.order = round % 2, .limit = round / 2 << 20), be_parent);
        expect_exit(parent);
        assert_names_and_sizes(TRACE, GCT_ENDING_CLOSED, "Early 1 Unflushed Later 3");
        assert_names_and_sizes(trace_of(shared->child), GCT_ENDING_CLOSED,
                               "Early Unflushed Child 2");
        assert_names_and_sizes(trace_of(shared->grandchild), GCT_ENDING_CLOSED,
                               "Early Unflushed Child 4");
        gct_reader *reader = open_trace(trace_of(shared->child));
        assert_int_equal(g_ascii_strtoll(gct_reader_property(reader, "forked_from"), NULL, 10),
                         parent);
        gct_reader_close(reader);
    }
}

static void fork_silent_children(void)
{
    emit_range(0, 0, 100);
    run_host(NULL, gct_flush);
    assert_true(g_spawn_command_line_sync("true", NULL, NULL, NULL, NULL));
    emit_range(0, 100, 200);
}

static void a_child_that_emits_nothing_leaves_no_file(void **state)
{
    (void)state;
    run_host(OBJECTS(), fork_silent_children);
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, 200);
    assert_files(TRACE);
}

static void be_daemon(void)
{
    sem_post(&shared->done);
    await(&shared->go);
    closefrom(STDERR_FILENO + 1);
    assert_int_equal(chdir("/"), 0);
    gct_emit_heap_size(2);
    gct_stop();
    sem_post(&shared->done);
    _exit(0);
}

static void leave_a_daemon(void)
{
    gct_emit_type_name(NULL, "Name");
    shared->child = start_host(NULL, be_daemon);
    gct_emit_heap_size(1);
    /* Until its fork handlers have run, the child holds the trace's lock too. */
    await(&shared->done);
}

static void leave_a_daemon_and_die(void)
{
    leave_a_daemon();
    raise(SIGKILL);
}

static void let_the_daemon_record(void)
{
    sem_post(&shared->go);
    await(&shared->done);
    assert_names_and_sizes(trace_of(shared->child), GCT_ENDING_CLOSED, "Name 2");
}

static void a_daemon_outlives_its_parent(void **state)
{
    (void)state;
    run_host(OBJECTS(), leave_a_daemon);
    assert_names_and_sizes(TRACE, GCT_ENDING_CLOSED, "Name 1");
    let_the_daemon_record();

    expect_death(start_host(OBJECTS(), leave_a_daemon_and_die), SIGKILL);
    assert_names_and_sizes(TRACE, GCT_ENDING_KILLED, "Name 1");
    let_the_daemon_record();
}

static void emit_before_fork(void)
{
    gct_emit_type_name(NULL, "Prepare");
    gct_emit_mark(NULL, NULL, 0);
}

static void emit_in_new_child(void)
{
    gct_signal_mark(NULL, NULL, 0);
    gct_emit_mark(NULL, NULL, 0);
    gct_emit_heap_size(2);
}

static void emit_three(void)
{
    gct_emit_heap_size(3);
}

static enum gct_order order;

/* A collector sets up its own fork handlers before it starts recording, so in the child they run
 * before the recorder's. */
static void fork_with_earlier_handlers(void)
{
    pthread_atfork(emit_before_fork, NULL, emit_in_new_child);
    assert_true(gct_start(OBJECTS(.order = order)));
    gct_emit_mark(NULL, NULL, 0);
    expect_exit(shared->child = start_host(NULL, emit_three));
    gct_emit_heap_size(1);
}

static void the_hosts_fork_handlers_may_emit(void **state)
{
    (void)state;
    for (order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(NULL, fork_with_earlier_handlers);
        assert_names_and_sizes(TRACE, GCT_ENDING_CLOSED, "Prepare 1");
        assert_int_equal(count_of_kind(TRACE, GCT_EV_mark), 2);
        assert_names_and_sizes(trace_of(shared->child), GCT_ENDING_CLOSED, "Prepare 2 3");
        assert_int_equal(count_of_kind(trace_of(shared->child), GCT_EV_mark), 1);
    }
}

static void drop_then_emit_and_die(void)
{
    gct_signal_mark(NULL, NULL, 0);
    gct_emit_heap_size(2);
    raise(SIGKILL);
}

static void fork_a_dropping_child(void)
{
    expect_death(shared->child = start_host(NULL, drop_then_emit_and_die), SIGKILL);
}

static void a_drop_from_before_the_childs_trace_is_counted(void **state)
{
    (void)state;
    run_host(OBJECTS(), fork_a_dropping_child);
    assert_names_and_sizes(trace_of(shared->child), GCT_ENDING_KILLED, "2");
    assert_int_equal(count_of_kind(trace_of(shared->child), GCT_EV_lost), 1);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_lost), 0);
}

static void fork_without_the_trace(void)
{
    gct_emit_type_name(NULL, "Name");
    assert_int_equal(unlink(TRACE), 0);
    expect_exit(shared->child = start_host(NULL, emit_three));
}

/* Lets the preamble and the chunk headers be read, but no block. */
static int fail_to_read_blocks(size_t length)
{
    return length == sizeof(struct gct_preamble) || length == sizeof(struct gct_chunk) ? 0 : EIO;
}

static void emit_with_failing_reads(void)
{
    hooks.read = fail_to_read_blocks;
    emit_three();
    hooks.read = NULL;
}

static void fork_with_failing_reads(void)
{
    gct_emit_type_name(NULL, "Name");
    expect_exit(shared->child = start_host(NULL, emit_with_failing_reads));
}

static void a_child_that_cannot_get_the_names_says_so_and_records(void **state)
{
    (void)state;
    run_host_saying(OBJECTS(), fork_without_the_trace,
                    "gctrail: the trace of process * lacks the names in */trace.gct: No such *");
    assert_names_and_sizes(trace_of(shared->child), GCT_ENDING_CLOSED, "3");
    run_host_saying(OBJECTS(), fork_with_failing_reads,
                    "gctrail: the trace of process * lacks the names in *: Input/output error");
    assert_names_and_sizes(trace_of(shared->child), GCT_ENDING_CLOSED, "3");
}

#define BUSY_FORKS 20

static _Atomic uint64_t written;
static _Atomic bool forks_done;

static void check_inherited_names(void)
{
    gct_emit_world_stopping(0);
    gct_flush();
    assert_in_range(count_of_kind(trace_of(getpid()), GCT_EV_type_name), names_among(written),
                    names_among(written + 1));
    _exit(0);
}

static void write_or_fork(unsigned role)
{
    if (role == 0) {
        for (; !forks_done && written < 50 * RINGFUL; written++)
            emit_numbered(0, written);
        await(&shared->go);
        return;
    }
    /* A thread that is starting or ending may hold a lock of ASan's, which the child would need. */
    while (written == 0)
        g_usleep(100);
    for (unsigned i = 0; i < BUSY_FORKS; i++)
        run_host(NULL, check_inherited_names);
    forks_done = true;
    sem_post(&shared->go);
}

static void fork_beside_a_writer(void)
{
    run_writers(2, write_or_fork);
    gct_stop();
    assert_complete(TRACE, GCT_ENDING_CLOSED, 1, written);
}

static void a_child_has_every_name_that_another_thread_had_emitted(void **state)
{
    (void)state;
    run_host(OBJECTS(), fork_beside_a_writer);
}

int main(void)
{
    shared = shared_memory(sizeof *shared);
    sem_init(&shared->go, 1, 0);
    sem_init(&shared->done, 1, 0);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_child_has_its_own_trace_with_the_names_so_far),
        SCRATCH_TEST(a_child_that_emits_nothing_leaves_no_file),
        SCRATCH_TEST(a_daemon_outlives_its_parent),
        SCRATCH_TEST(the_hosts_fork_handlers_may_emit),
        SCRATCH_TEST(a_drop_from_before_the_childs_trace_is_counted),
        SCRATCH_TEST(a_child_that_cannot_get_the_names_says_so_and_records),
        SCRATCH_TEST(a_child_has_every_name_that_another_thread_had_emitted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
