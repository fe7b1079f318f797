/* Tests what the CPU sampler counts. */
#include "record/sampler/account.h"
#include "recorder/burn.h"
#include "recorder/hooks.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { HOT, WARM, SLEEPER, ROLES };
static uint64_t *threads;

/* This thread emits no events, so the recorder has to find it by searching. */
static void *work(void *role)
{
    threads[(size_t)role] = gct_thread_id();
    usleep(150000);
    burn((size_t)role == HOT ? 450 : 150);
    return NULL;
}

/* A signal handler always makes poll fail with EINTR, so this detects any sample. */
static void *sleep_undisturbed(void *pipe_end)
{
    threads[SLEEPER] = gct_thread_id();
    assert_int_equal(poll(&(struct pollfd){.fd = *(int *)pipe_end, .events = POLLIN}, 1, -1), 1);
    return NULL;
}

static void work_beside_a_sleeper(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pthread_t sleeper;
    pthread_t hot;
    pthread_t warm;
    pthread_create(&sleeper, NULL, sleep_undisturbed, &ends[0]);
    pthread_create(&hot, NULL, work, (void *)HOT);
    pthread_create(&warm, NULL, work, (void *)WARM);
    pthread_join(hot, NULL);
    pthread_join(warm, NULL);
    assert_int_equal(write(ends[1], "", 1), 1);
    pthread_join(sleeper, NULL);
}

static void samples_go_by_cpu_time_and_sleepers_get_none(void **state)
{
    (void)state;
    threads = shared_memory(ROLES * sizeof *threads);
    run_host(SAMPLING, work_beside_a_sleeper);
    assert_in_range(samples_of(TRACE, threads[HOT]), 410, 470);
    assert_in_range(samples_of(TRACE, threads[WARM]), 120, 170);
    assert_in_range(samples_of(TRACE, threads[SLEEPER]), 0, 1);
}

static void burn_a_while(void)
{
    burn(300);
}

static void the_rate_is_kept_and_none_is_the_default(void **state)
{
    (void)state;
    run_host(&(struct gct_config){.cpu_hz = 100}, burn_a_while);
    assert_in_range(samples_of(TRACE, 0), 27, 33);
    assert_int_equal(lost_in(TRACE), 0);
    run_host(OBJECTS(), burn_a_while);
    assert_int_equal(samples_of(TRACE, 0), 0);
}

static _Atomic unsigned walks;

static void give_deepest_stack(void *context, struct gct_frames *frames)
{
    assert_true(context && frames->address_count == 1 && frames->method_count == 0);
    frames->addresses[frames->address_count++] = (uintptr_t)burn;
    for (; frames->method_count < GCT_MAX_FRAMES; frames->method_count++)
        frames->methods[frames->method_count] = 1000 + frames->method_count;
    walks++;
    errno = EDOM;
}

static void keep_errno_while_walked(void)
{
    gct_set_frame_walker(give_deepest_stack);
    errno = EXDEV;
    while (walks < 5)
        burn(1);
    assert_int_equal(errno, EXDEV);
    gct_stop();
}

static void a_walker_adds_frames_and_errno_is_kept(void **state)
{
    (void)state;
    run_host(&(struct gct_config){.cpu_hz = 100}, keep_errno_while_walked);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    unsigned program_modules = 0;
    unsigned stacks = 0;
    for (const struct gct_event *event; (event = next_event(&events));) {
        const struct gct_native_module_fields *module = &event->as.native_module;
        if (event->kind == GCT_EV_native_module && (uintptr_t)burn - module->addr < module->size) {
            assert_string_equal(module->path.text, program);
            assert_int_equal(strlen(module->build_id.text), 40);
            program_modules++;
        }
        const struct gct_cpu_sample_fields *sample = &event->as.cpu_sample;
        if (event->kind != GCT_EV_cpu_sample || sample->methods.list->count == 0)
            continue;
        assert_int_equal(program_modules, 1);
        assert_int_equal(sample->addresses.list->count, 2);
        assert_int_equal(sample->addresses.list->items[1], (uintptr_t)burn);
        assert_int_equal(sample->methods.list->count, GCT_MAX_FRAMES);
        assert_int_equal(sample->methods.list->items[0], 1000);
        stacks++;
    }
    assert_true(stacks >= 5);
    gct_reader_close(events.reader);
}

static void burn_with_the_drain_stuck(void)
{
    gct_set_frame_walker(give_deepest_stack);
    stall_drain();
    burn(300);
    release_drain();
    gct_stop();
}

static void a_full_ring_counts_lost_samples(void **state)
{
    (void)state;
    run_host(SAMPLING, burn_with_the_drain_stuck);
    /* The signal ring holds 59 of these samples. */
    assert_in_range(samples_of(TRACE, 0), 50, 80);
    assert_in_range(samples_of(TRACE, 0) + lost_in(TRACE), 270, 330);
}

static void burn_with_signals_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    burn(300);
}

static void burn_blocked_and_then_not(void)
{
    burn_with_signals_blocked();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    burn(100);
}

static uint64_t accounted_ms(void)
{
    return samples_of(TRACE, 0) + unsampled_ms_in(TRACE, true) + unsampled_ms_in(TRACE, false);
}

static void a_thread_that_blocks_the_signal_is_logged_as_that(void **state)
{
    (void)state;
    run_host(SAMPLING, burn_with_signals_blocked);
    assert_in_range(samples_of(TRACE, 0), 0, 10);
    assert_in_range(unsampled_ms_in(TRACE, true), 290, 330);
    assert_int_equal(lost_in(TRACE), 0);
    run_host(SAMPLING, burn_blocked_and_then_not);
    assert_in_range(samples_of(TRACE, 0), 80, 120);
    assert_in_range(accounted_ms(), 390, 430);
    assert_int_equal(lost_in(TRACE), 0);
}

static void block_signals_for_short_stretches(void)
{
    sigset_t all;
    sigfillset(&all);
    for (int i = 0; i < 10; i++) {
        pthread_sigmask(SIG_BLOCK, &all, NULL);
        burn(32);
        pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    }
}

static void the_place_that_unblocks_the_signal_is_no_hot_spot(void **state)
{
    (void)state;
    run_host(SAMPLING, block_signals_for_short_stretches);
    assert_in_range(samples_of(TRACE, 0), 0, 30);
    assert_true(accounted_ms() >= 310);
}

static _Atomic uint64_t signals_taken;

/* Each signal stores its own number as the method, so the test can count the samples per signal. */
static void number_the_signal(void *context, struct gct_frames *frames)
{
    (void)context;
    frames->methods[frames->method_count++] = ++signals_taken;
}

static void work_between_the_ticks(void)
{
    gct_set_frame_walker(number_the_signal);
    for (int round = 0; round < 4; round++) {
        burn_between_ticks(40);
        burn(10);
    }
}

static void a_late_signal_is_not_repeated_for_all_that_it_missed(void **state)
{
    (void)state;
    run_host(SAMPLING, work_between_the_ticks);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    uint64_t signal = 0;
    uint64_t copies = 0;
    uint64_t most_copies = 0;
    for (const struct gct_event *event; (event = next_of_kind(&events, GCT_EV_cpu_sample));) {
        const struct gct_u64_list *methods = event->as.cpu_sample.methods.list;
        uint64_t number = methods->count > 0 ? methods->items[0] : 0;
        copies = number == signal ? copies + 1 : 1;
        signal = number;
        most_copies = MAX(most_copies, copies);
    }
    gct_reader_close(events.reader);
    /* Two kernel ticks can fall within one system call, and are then delivered as one signal. */
    assert_in_range(most_copies, 1, 2 + 2 * gct_kernel_tick_ns() / 1000000);
    assert_in_range(accounted_ms(), 195, 260);
    /* ThreadSanitizer does hold signals back, until the thread next calls the C library. */
#ifndef __SANITIZE_THREAD__
    assert_int_equal(unsampled_ms_in(TRACE, true), 0);
#endif
}

static void *burn_briefly(void *unused)
{
    burn(4);
    return unused;
}

static void run_short_lived_threads(void)
{
    for (int i = 0; i < 50; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, burn_briefly, NULL);
        pthread_join(thread, NULL);
    }
}

static void the_time_of_threads_that_were_never_found_is_counted(void **state)
{
    (void)state;
    run_host(SAMPLING, run_short_lived_threads);
    assert_true(accounted_ms() + lost_in(TRACE) >= 195);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(samples_go_by_cpu_time_and_sleepers_get_none),
        SCRATCH_TEST(the_rate_is_kept_and_none_is_the_default),
        SCRATCH_TEST(a_walker_adds_frames_and_errno_is_kept),
        SCRATCH_TEST(a_full_ring_counts_lost_samples),
        SCRATCH_TEST(a_thread_that_blocks_the_signal_is_logged_as_that),
        SCRATCH_TEST(the_place_that_unblocks_the_signal_is_no_hot_spot),
        SCRATCH_TEST(a_late_signal_is_not_repeated_for_all_that_it_missed),
        SCRATCH_TEST(the_time_of_threads_that_were_never_found_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
