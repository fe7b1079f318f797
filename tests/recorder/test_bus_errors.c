/* Tests the handling of SIGBUS. If the file that backs the rings fails, the recording ends and the
 * program continues. The program's own bus errors are delivered as they would be without a
 * recording. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <gctrail/snapshot.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRUNCATED "gctrail: recording stopped: cannot write *: another program truncated it"

static void await_end_of_recording(void)
{
    while (gct_output_path())
        g_usleep(1000);
}

/* Truncates the trace as logrotate's copytruncate does. The drain is asleep, so it is the program's
 * next store that meets the truncation. */
static void truncate_and_go_on(void)
{
    emit_range(0, 0, 100);
    wait_for_drain();
    assert_int_equal(truncate(TRACE, 0), 0);
    emit_range(0, 100, 3 * RINGFUL);
    await_end_of_recording();
}

static void truncate_while_idle(void)
{
    emit_range(0, 0, 100);
    wait_for_drain();
    assert_int_equal(truncate(TRACE, 0), 0);
    await_end_of_recording();
    emit_range(0, 100, 3 * RINGFUL);
}

static void truncating_the_trace_ends_only_the_recording(void **state)
{
    (void)state;
    void (*const programs[])(void) = {truncate_and_go_on, truncate_while_idle};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        run_host_saying(OBJECTS(), programs[i], TRUNCATED);
        struct stat status;
        assert_int_equal(stat(TRACE, &status), 0);
        assert_int_equal(status.st_size, 0);
    }
}

static void remove_after_truncating(void)
{
    emit_range(0, 0, 100);
    wait_for_drain();
    closefrom(STDERR_FILENO + 1);
    assert_int_equal(truncate(TRACE, 0) + unlink(TRACE), 0);
    emit_range(0, 100, 3 * RINGFUL);
    await_end_of_recording();
}

static void restore_our_handler_badly_and_truncate(void)
{
    signal(SIGBUS, signal(SIGBUS, SIG_IGN));
    for (struct sigaction action = {0}; !(action.sa_flags & SA_SIGINFO); g_usleep(10000))
        sigaction(SIGBUS, NULL, &action);
    truncate_and_go_on();
}

static void emit_in_a_collection_request(void)
{
    gct_set_snapshot_prompt(NULL);
    truncate_and_go_on();
}

static void truncate_in_a_collection_request(void)
{
    gct_set_snapshot_prompt(emit_in_a_collection_request);
    gct_snapshot_ask();
    await_end_of_recording();
}

/* Both the sampler's signal and the SIGBUS that its store raises use the alternate stack. */
static void truncate_under_a_sample(void)
{
    static char stack[64U << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = _exit, .sa_flags = SA_ONSTACK}, NULL);
    assert_true(gct_start(OBJECTS(.cpu_hz = 1000)));
    emit_range(0, 0, 100);
    wait_for_drain();
    assert_int_equal(truncate(TRACE, 0), 0);
    while (gct_output_path())
        continue;
}

static void truncation_is_survived_in_special_contexts(void **state)
{
    (void)state;
    run_host_saying(OBJECTS(), remove_after_truncating, "gctrail: recording stopped: *");
    run_host_saying(OBJECTS(), restore_our_handler_badly_and_truncate, TRUNCATED);
    run_host_saying(OBJECTS(.heap = GCT_HEAP_REQUEST), truncate_in_a_collection_request, TRUNCATED);
    run_host_saying(NULL, truncate_under_a_sample, TRUNCATED);
}

static void touch_a_page_beyond_its_file(void)
{
    volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    assert_ptr_not_equal(page, MAP_FAILED);
    exit(*page);
}

static void send_a_bus_error(void)
{
    raise(SIGBUS);
}

static void the_programs_own_bus_errors_still_kill_it(void **state)
{
    (void)state;
    expect_death(start_host(OBJECTS(), touch_a_page_beyond_its_file), SIGBUS);
    expect_death(start_host(OBJECTS(), send_a_bus_error), SIGBUS);
}

static struct sigaction found_by_host;
static unsigned *host_handler_calls;

/* Acts like a runtime's handler, which passes on the signals that it does not recognise. */
static void count_and_pass_on(int signal, siginfo_t *info, void *context)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    *host_handler_calls += sigismember(&blocked, SIGUSR1) ? 1 : 100;
    found_by_host.sa_sigaction(signal, info, context);
}

static void install_a_handler_over_ours(void)
{
    struct sigaction action = {.sa_sigaction = count_and_pass_on, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGBUS, &action, &found_by_host);
    while (action.sa_sigaction == count_and_pass_on) {
        g_usleep(10000);
        sigaction(SIGBUS, NULL, &action);
    }
}

static void install_and_fault(void)
{
    install_a_handler_over_ours();
    touch_a_page_beyond_its_file();
}

static void install_and_truncate(void)
{
    install_a_handler_over_ours();
    truncate_and_go_on();
}

static void a_later_handler_gets_its_own_faults_once_and_none_of_ours(void **state)
{
    (void)state;
    host_handler_calls = shared_memory(sizeof *host_handler_calls);
    run_host_saying(OBJECTS(), install_and_truncate, TRUNCATED);
    assert_int_equal(*host_handler_calls, 0);
    expect_death(start_host(OBJECTS(), install_and_fault), SIGBUS);
    assert_int_equal(*host_handler_calls, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(truncating_the_trace_ends_only_the_recording),
        SCRATCH_TEST(truncation_is_survived_in_special_contexts),
        SCRATCH_TEST(the_programs_own_bus_errors_still_kill_it),
        SCRATCH_TEST(a_later_handler_gets_its_own_faults_once_and_none_of_ours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
