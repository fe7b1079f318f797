/* Tests a kill at every instruction of the drain thread. A kill leaves the file as it is at that
 * instant, so we single-step the drain and read each state of the file as a killed trace. */
#include "container/life_mark.h"
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPY "copy.gct"
#define ROUND_EVENTS 15000ULL /* most of a segment */
#define MAX_FILE_BYTES (8U << 20)

/* After this many steps that change nothing, the drain runs freely up to its next system call. */
#define QUIET_STEPS 600

static struct shared {
    _Atomic pid_t drain;
    sem_t started;
    sem_t go_on;
    sem_t emitted;
    _Atomic unsigned rounds_drained;
} * shared;

/* The vDSO retries reading the clock whenever a kernel tick intervenes. When single-stepped it
 * might retry for ever, so the system call is used instead. */
int clock_by_system_call(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");
int clock_by_system_call(clockid_t clock, struct timespec *now)
{
    return (int)syscall(SYS_clock_gettime, clock, now);
}

/* The drain is kept from sleeping, so that no single step keeps the test waiting. */
static uint64_t introduce_drain(uint64_t timeout_ns)
{
    (void)timeout_ns;
    shared->drain = gettid();
    return 0;
}

static void emit_in_rounds(void)
{
    gct_thread_attach();
    hooks.drain_sleep = introduce_drain;
    while (!shared->drain)
        wait_for_drain();
    sem_post(&shared->started);
    for (unsigned round = 0;; shared->rounds_drained = ++round) {
        await(&shared->go_on);
        emit_range(0, round * ROUND_EVENTS, (round + 1) * ROUND_EVENTS);
        sem_post(&shared->emitted);
        gct_flush();
    }
}

struct watch {
    int fd;
    const char *live;
    GByteArray *seen;
    unsigned states;
    unsigned trimmed_states;
};

static bool has_changed(struct watch *watch)
{
    struct stat status;
    assert_true(fstat(watch->fd, &status) == 0 && status.st_size <= MAX_FILE_BYTES);
    guint size = (guint)status.st_size;
    if (size == watch->seen->len && memcmp(watch->live, watch->seen->data, size) == 0)
        return false;
    memcpy(g_byte_array_set_size(watch->seen, size)->data, watch->live, size);
    return true;
}

/* The kernel makes this one change to the file when it kills the process. */
static void mark_as_dead(uint8_t *bytes, size_t length)
{
    const uint64_t magic = GCT_LIFE_MAGIC;
    const uint32_t owner = FUTEX_OWNER_DIED;
    uint8_t *mark = memmem(bytes, length, &magic, sizeof magic);
    assert_non_null(mark);
    memcpy(mark + offsetof(struct gct_life_mark, owner), &owner, sizeof owner);
}

static void check_as_killed(struct watch *watch, uint64_t events)
{
    g_autofree uint8_t *killed = g_memdup2(watch->seen->data, watch->seen->len);
    mark_as_dead(killed, watch->seen->len);
    assert_true(g_file_set_contents_full(COPY, (const char *)killed, watch->seen->len,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    struct tally tally = tally_trace(COPY, GCT_ENDING_KILLED);
    assert_int_equal(tally.writers[0].end, events);
    assert_int_equal(tally.writers[0].names, names_among(events));
    assert_true(tally.first_entry > 0 || tally.writers[0].first == 0);
    watch->states++;
    watch->trimmed_states += tally.first_entry > 0;
}

static void move_drain(enum __ptrace_request how)
{
    assert_int_equal(ptrace(how, shared->drain, NULL, NULL), 0);
    assert_int_equal(waitpid(shared->drain, NULL, __WALL), shared->drain);
}

static void step_through_round(struct watch *watch, unsigned round)
{
    sem_post(&shared->go_on);
    await(&shared->emitted);
    for (unsigned quiet = 0; shared->rounds_drained == round; quiet++) {
        if (has_changed(watch)) {
            check_as_killed(watch, (round + 1) * ROUND_EVENTS);
            quiet = 0;
        }
        if (quiet == QUIET_STEPS) {
            move_drain(PTRACE_SYSCALL);
            assert_false(has_changed(watch));
            /* Steps through the system call, and goes on stepping only if the call changes the
             * file. */
            quiet = QUIET_STEPS - 1;
        }
        move_drain(PTRACE_SINGLESTEP);
    }
}

static struct watch step_through(uint64_t limit, unsigned rounds)
{
    shared = shared_memory(sizeof *shared);
    sem_init(&shared->started, 1, 0);
    sem_init(&shared->go_on, 1, 0);
    sem_init(&shared->emitted, 1, 0);
    pid_t host = start_host(OBJECTS(.limit = limit), emit_in_rounds);
    await(&shared->started);
    if (ptrace(PTRACE_SEIZE, shared->drain, NULL, NULL) != 0) {
        kill(host, SIGKILL);
        expect_death(host, SIGKILL);
        skip();
    }
    move_drain(PTRACE_INTERRUPT);

    struct watch watch = {.fd = open(TRACE, O_RDONLY), .seen = g_byte_array_new()};
    watch.live = mmap(NULL, MAX_FILE_BYTES, PROT_READ, MAP_SHARED, watch.fd, 0);
    for (unsigned round = 0; round < rounds; round++)
        step_through_round(&watch, round);
    kill(host, SIGKILL);
    waitpid(shared->drain, NULL, __WALL);
    expect_death(host, SIGKILL);
    mark_as_dead(watch.seen->data, watch.seen->len);
    assert_false(has_changed(&watch));
    g_byte_array_unref(watch.seen);
    return watch;
}

/* The file changes for three blocks, for the stores of a checkpoint, and for the commit. */
#define STATES_OF_A_BLOCK_SET 7

static void every_step_of_the_drain(void **state)
{
    (void)state;
    assert_true(step_through(0, 2).states >= 2 * STATES_OF_A_BLOCK_SET);
}

static void every_step_of_adding_and_reusing_segments(void **state)
{
    (void)state;
    struct watch watch = step_through(128U << 10, 4);
    assert_in_range(watch.trimmed_states, STATES_OF_A_BLOCK_SET,
                    watch.states - STATES_OF_A_BLOCK_SET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_step_of_the_drain),
        SCRATCH_TEST(every_step_of_adding_and_reusing_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
