/* Tests the CPU sampler in a host that itself uses signals, descriptors and child processes. */
#include "recorder/burn.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static volatile sig_atomic_t hosts_signals;

static void count_signal(int signal)
{
    (void)signal;
    hosts_signals++;
}

static void own_the_first_choices(void)
{
    signal(SIGURG, count_signal);
    signal(SIGRTMAX, count_signal);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGRTMAX - 1);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    assert_true(gct_start(SAMPLING));
    burn(100);
    raise(SIGURG);
    raise(SIGRTMAX);
    assert_int_equal(hosts_signals, 2);
    sigset_t now;
    pthread_sigmask(SIG_BLOCK, NULL, &now);
    for (int number = 1; number <= SIGRTMAX; number++)
        assert_int_equal(sigismember(&now, number), number == SIGRTMAX - 1);
    sigpending(&now);
    assert_false(sigismember(&now, SIGRTMAX - 1));
}

static void the_hosts_signals_are_left_alone(void **state)
{
    (void)state;
    run_host(NULL, own_the_first_choices);
    assert_in_range(samples_of(TRACE, 0), 80, 130);
}

static void take_the_signal_later(void)
{
    signal(SIGURG, count_signal);
    usleep(200000);
    hosts_signals = 0;
    burn(100);
    assert_int_equal(hosts_signals, 0);
}

static void the_sampler_gives_up_a_signal_that_the_host_takes(void **state)
{
    (void)state;
    run_host(SAMPLING, take_the_signal_later);
    assert_in_range(samples_of(TRACE, 0), 80, 130);
}

static void *burn_after_a_nap(void *unused)
{
    usleep(200000);
    burn(100);
    return unused;
}

static void act_like_a_daemon(void)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    closefrom(3);
    burn(20);
    pthread_t thread;
    pthread_create(&thread, NULL, burn_after_a_nap, NULL);
    pthread_join(thread, NULL);
}

static void resetting_signals_and_descriptors_does_no_harm(void **state)
{
    (void)state;
    run_host(SAMPLING, act_like_a_daemon);
    assert_in_range(samples_of(TRACE, 0), 80, 150);
}

static void get_the_signal_from_another(void)
{
    signal(SIGURG, SIG_IGN);
    assert_true(gct_start(SAMPLING));
    raise(SIGRTMAX);
}

static void a_signal_that_others_send_acts_as_before(void **state)
{
    (void)state;
    expect_death(start_host(NULL, get_the_signal_from_another), SIGRTMAX);
}

static void block_everything(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    assert_true(gct_start(SAMPLING));
    gct_emit_heap_size(1);
}

static void without_a_free_signal_the_rest_is_recorded(void **state)
{
    (void)state;
    run_host_saying(NULL, block_everything, "gctrail: not sampling the CPU: *");
    assert_int_equal(count_of_kind(TRACE, GCT_EV_heap_size), 1);
}

static pid_t *child;

static void attach_and_burn(void)
{
    gct_thread_attach();
    burn(200);
}

static void fork_and_burn(void)
{
    *child = start_host(NULL, attach_and_burn);
    burn(100);
    expect_exit(*child);
}

static void a_forked_child_is_sampled_into_its_own_trace(void **state)
{
    (void)state;
    child = shared_memory(sizeof *child);
    pid_t parent = start_host(SAMPLING, fork_and_burn);
    expect_exit(parent);
    g_autofree char *childs = g_strdup_printf("trace.%d.gct", *child);
    assert_in_range(samples_of(childs, (uint64_t)*child), 170, 230);
    assert_in_range(samples_of(TRACE, (uint64_t)parent), 80, 140);
    assert_int_equal(samples_of(TRACE, (uint64_t)*child), 0);
}

/* Calls exec while the sampler uses a signal that kills by default, and one such signal is
 * pending. */
static void exec_with_a_sample_due(void)
{
    signal(SIGURG, SIG_IGN);
    assert_true(gct_start(SAMPLING));
    burn(50);
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    do
        burn(1);
    while (sigpending(&signals) == 0 && !sigismember(&signals, SIGRTMAX));
    execl("/proc/self/exe", "test", "after-exec", NULL);
    fail();
}

static int run_after_exec(void)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    burn(50);
    return 0;
}

static void exec_ends_the_sampling(void **state)
{
    (void)state;
    run_host(NULL, exec_with_a_sample_due);
    assert_in_range(count_of_kind(TRACE, GCT_EV_cpu_sample), 30, 80);
}

static void *attach_briefly(void *unused)
{
    gct_thread_attach();
    gct_flush();
    return unused;
}

static unsigned count_timers(void)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents("/proc/self/timers", &text, NULL, NULL));
    unsigned count = 0;
    for (const char *at = text; (at = strstr(at, "/tid.")); at++)
        count++;
    return count;
}

static void start_many_threads_and_stop(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, attach_briefly, NULL);
        pthread_join(thread, NULL);
    }
    while (count_timers() != 1)
        usleep(10000);
    gct_stop();
    assert_int_equal(count_timers(), 0);

    assert_true(gct_start(&(struct gct_config){.output = "second.gct", .cpu_hz = 1000}));
    burn(100);
}

static void timers_end_with_their_threads_and_with_the_recording(void **state)
{
    (void)state;
    if (access("/proc/self/timers", R_OK) != 0)
        skip();
    run_host(SAMPLING, start_many_threads_and_stop);
    assert_in_range(samples_of("second.gct", 0), 80, 130);
}

static _Atomic unsigned walks;

static void spin_until_walked(void)
{
    while (walks < 5)
        continue;
}

/* A sanitizer makes every frame larger, and does not support swapcontext. */
#ifndef GCT_TEST_SANITIZED
static void walk_with_a_large_frame(void *context, struct gct_frames *frames)
{
    (void)context, (void)frames;
    volatile char scratch[48 << 10];
    for (size_t i = sizeof scratch; i > 0; i -= 256)
        scratch[i - 1] = 1;
    walks++;
}

/* Returns the lowest address of a stack that has a guard page below it. */
static char *map_guarded_stack(size_t size)
{
    size_t guard = (size_t)getpagesize();
    char *memory =
        mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED && mprotect(memory, guard, PROT_NONE) == 0);
    return memory + guard;
}

/* The coroutine's stack is too small for the kernel's signal frame, and the alternate stack is too
 * small for the frame walker. */
static void run_a_small_coroutine(void)
{
    enum { ALTERNATE_BYTES = 24 << 10, COROUTINE_BYTES = 768 };
    const stack_t alternate = {.ss_sp = map_guarded_stack(ALTERNATE_BYTES),
                               .ss_size = ALTERNATE_BYTES};
    assert_int_equal(sigaltstack(&alternate, NULL), 0);
    gct_set_frame_walker(walk_with_a_large_frame);
    static ucontext_t caller;
    static ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack =
        (stack_t){.ss_sp = map_guarded_stack(COROUTINE_BYTES), .ss_size = COROUTINE_BYTES};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, spin_until_walked, 0);
    swapcontext(&caller, &coroutine);
}

static void a_sample_needs_no_room_on_the_programs_stack(void **state)
{
    (void)state;
    run_host(SAMPLING, run_a_small_coroutine);
    assert_true(samples_of(TRACE, 0) >= 5);
}
#endif

static _Atomic unsigned walks_through_the_signal;

static void unwind_from_the_handler(void *context, struct gct_frames *frames)
{
    (void)context;
    void *addresses[32];
    for (int i = backtrace(addresses, 32); i-- > 0;)
        if ((uintptr_t)addresses[i] == frames->addresses[0])
            walks_through_the_signal++;
    walks++;
}

static void spin_while_unwound(void)
{
    /* The first call loads the unwinder, which a signal handler must not do. */
    backtrace((void *[1]){NULL}, 1);
    gct_set_frame_walker(unwind_from_the_handler);
    spin_until_walked();
    assert_true(walks_through_the_signal >= 5);
}

static void a_walker_can_unwind_to_the_interrupted_code(void **state)
{
    (void)state;
    run_host(SAMPLING, spin_while_unwound);
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "after-exec") == 0)
        return run_after_exec();
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_hosts_signals_are_left_alone),
        SCRATCH_TEST(the_sampler_gives_up_a_signal_that_the_host_takes),
        SCRATCH_TEST(resetting_signals_and_descriptors_does_no_harm),
        SCRATCH_TEST(a_signal_that_others_send_acts_as_before),
        SCRATCH_TEST(without_a_free_signal_the_rest_is_recorded),
        SCRATCH_TEST(a_forked_child_is_sampled_into_its_own_trace),
#ifndef GCT_TEST_SANITIZED
        SCRATCH_TEST(a_sample_needs_no_room_on_the_programs_stack),
#endif
        SCRATCH_TEST(a_walker_can_unwind_to_the_interrupted_code),
        SCRATCH_TEST(exec_ends_the_sampling),
        SCRATCH_TEST(timers_end_with_their_threads_and_with_the_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
