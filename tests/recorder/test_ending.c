/* Tests the delaying of SIGINT and SIGTERM for a last collection. */
#include "recorder/host.h"

#include <gctrail/ending.h>
#include <gctrail/snapshot.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct shared {
    sem_t is_ready;
    _Atomic bool was_delayed;
    _Atomic bool has_woken;
    _Atomic int handled;
} * shared;

static bool hold(const struct gct_interruption *interruption)
{
    (void)interruption;
    shared->was_delayed = gct_is_ending();
    return true;
}

static void take_snapshot_and_deliver(void)
{
    gct_snapshot_begin();
    gct_snapshot_end(0, 0, 0);
    gct_deliver_ending_signal();
}

static void sleep_for_signal(void)
{
    sem_post(&shared->is_ready);
    poll(NULL, 0, 100000);
    shared->has_woken = true;
}

static void delay_and_sleep(void)
{
    assert_true(signal(SIGINT, SIG_DFL) != SIG_ERR);
    gct_delay_ending_signals(hold);
    sleep_for_signal();
}

static pid_t start_and_signal(const struct gct_config *config, void (*program)(void))
{
    shared = shared_memory(sizeof *shared);
    sem_init(&shared->is_ready, true, 0);
    pid_t host = start_host(config, program);
    await(&shared->is_ready);
    kill(host, SIGTERM);
    return host;
}

static void collect_on_request(void)
{
    gct_set_snapshot_prompt(take_snapshot_and_deliver);
    delay_and_sleep();
}

static void the_signal_waits_for_the_last_snapshot(void **state)
{
    (void)state;
    expect_death(start_and_signal(OBJECTS(.heap = GCT_HEAP_EXIT), collect_on_request), SIGTERM);
    assert_true(shared->was_delayed && !shared->has_woken);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_snapshot_end), 1);
}

static void a_runtime_that_never_answers_meets_the_deadline(void **state)
{
    (void)state;
    expect_death(start_and_signal(OBJECTS(), delay_and_sleep), SIGTERM);
    assert_true(shared->was_delayed && !shared->has_woken);
}

/* The deadline for an open snapshot is longer than the test goes on repeating the signal. */
static void get_stuck_in_a_snapshot(void)
{
    gct_snapshot_begin();
    delay_and_sleep();
}

static void a_second_signal_ends_the_wait(void **state)
{
    (void)state;
    pid_t host = start_and_signal(OBJECTS(.heap = GCT_HEAP_EXIT), get_stuck_in_a_snapshot);
    while (!shared->was_delayed)
        usleep(1000);
    siginfo_t ended = {0};
    for (int repeats = 0; ended.si_pid == 0; repeats++) {
        assert_true(repeats < 1000);
        kill(host, SIGINT);
        usleep(20000);
        waitid(P_PID, (id_t)host, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    expect_death(host, SIGTERM);
}

static bool let_run(const struct gct_interruption *interruption)
{
    (void)interruption;
    return false;
}

static void exit_meanwhile(void)
{
    gct_delay_ending_signals(let_run);
    sem_post(&shared->is_ready);
    while (!gct_is_ending())
        usleep(1000);
}

static void a_program_that_exits_meanwhile_still_dies_of_the_signal(void **state)
{
    (void)state;
    expect_death(start_and_signal(OBJECTS(), exit_meanwhile), SIGTERM);
}

static struct sigaction replaced;

static void handle_and_pass_on(int number, siginfo_t *info, void *context)
{
    shared->handled++;
    replaced.sa_sigaction(number, info, context);
}

static void chain_to_the_recorders_handler(void)
{
    gct_delay_ending_signals(hold);
    sigaction(SIGTERM,
              &(struct sigaction){.sa_sigaction = handle_and_pass_on, .sa_flags = SA_SIGINFO},
              &replaced);
    sem_post(&shared->is_ready);
    while (!shared->handled)
        usleep(1000);
}

static void a_later_handler_decides_alone(void **state)
{
    (void)state;
    expect_exit(start_and_signal(OBJECTS(), chain_to_the_recorders_handler));
    assert_true(shared->handled == 1 && !shared->was_delayed);
}

static void stop_recording(void)
{
    assert_true(signal(SIGINT, SIG_IGN) != SIG_ERR);
    gct_delay_ending_signals(hold);
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    assert_true(action.sa_handler == SIG_IGN);
    gct_stop();
    sigaction(SIGTERM, NULL, &action);
    assert_true(action.sa_handler == SIG_DFL);
}

static void the_actions_are_the_programs_again_afterwards(void **state)
{
    (void)state;
    run_host(OBJECTS(), stop_recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_signal_waits_for_the_last_snapshot),
        SCRATCH_TEST(a_runtime_that_never_answers_meets_the_deadline),
        SCRATCH_TEST(a_second_signal_ends_the_wait),
        SCRATCH_TEST(a_program_that_exits_meanwhile_still_dies_of_the_signal),
        SCRATCH_TEST(a_later_handler_decides_alone),
        SCRATCH_TEST(the_actions_are_the_programs_again_afterwards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
