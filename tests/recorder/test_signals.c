/* Tests events that are emitted from signal handlers. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define INTERRUPTS 500U

static _Atomic unsigned handler_writer;
static _Atomic uint64_t handler_number;
static sem_t handled;

static void emit_from_handler(int signal_number)
{
    (void)signal_number;
    signal_numbered(handler_writer, handler_number++);
    sem_post(&handled);
}

static void handle_with(void (*handler)(int))
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void take_turns_with_the_handler(void)
{
    handle_with(emit_from_handler);
    for (uint64_t number = 0; number < RINGFUL; number++) {
        if (number % 1000 == 999)
            gct_flush();
        handler_number = number;
        if (number % 7 < 2)
            raise(SIGUSR1);
        else
            emit_numbered(0, number);
    }
}

static void take_turns_and_die(void)
{
    take_turns_with_the_handler();
    raise(SIGKILL);
}

static void a_handlers_events_keep_their_place_in_the_thread(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), take_turns_with_the_handler);
        assert_complete(TRACE, GCT_ENDING_CLOSED, 1, RINGFUL);
        expect_death(start_host(OBJECTS(.order = order), take_turns_and_die), SIGKILL);
        assert_complete(TRACE, GCT_ENDING_KILLED, 1, RINGFUL);
    }
}

static pthread_t busy_thread;
static sem_t may_write;

static void write_or_interrupt(unsigned role)
{
    if (role == 0) {
        gct_thread_attach();
        busy_thread = pthread_self();
        sem_post(&handled);
    }
    for (uint64_t i = 0; i < INTERRUPTS; i++) {
        if (role == 0) {
            await(&may_write);
            emit_range(0, i * 500, (i + 1) * 500);
        } else {
            await(&handled);
            sem_post(&may_write);
            g_usleep(1);
            pthread_kill(busy_thread, SIGUSR1);
        }
    }
    await(role == 0 ? &may_write : &handled);
    sem_post(&may_write);
}

static void interrupt_a_busy_thread(void)
{
    sem_init(&may_write, 0, 0);
    handler_writer = 1;
    handle_with(emit_from_handler);
    run_writers(2, write_or_interrupt);
}

static void a_handler_may_interrupt_its_threads_event(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), interrupt_a_busy_thread);
        struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
        assert_int_equal(tally.writers[0].count, INTERRUPTS * 500);
        assert_int_equal(tally.writers[1].count, INTERRUPTS);
        assert_int_equal(tally.writers[1].thread, tally.writers[0].thread);
    }
}

static void overfill_from_handlers(void)
{
    handle_with(emit_from_handler);
    stall_drain();
    hooks.wait = abort;
    for (unsigned i = 0; i < 5000; i++)
        raise(SIGUSR1);
    hooks.wait = NULL;
    release_drain();
    gct_flush();
    raise(SIGUSR1);
}

static void a_handler_drops_and_never_waits(void **state)
{
    (void)state;
    run_host(OBJECTS(.on_full = GCT_ON_FULL_WAIT), overfill_from_handlers);
    struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
    assert_in_range(tally.writers[0].count, 800, 1200);
    assert_int_equal(tally.writers[0].count + tally.lost, 5001);
    assert_int_equal(tally.writers[0].end, 5001);
}

static void emit_the_inner_event(void)
{
    gct_signal_mark(NULL, NULL, 42);
}

static void interrupt_a_plain_call(void)
{
    gct_emit_cpu_sample(trap_list(emit_the_inner_event), NULL);
}

static void interrupt_a_signal_call(void)
{
    gct_signal_cpu_sample(trap_list(emit_the_inner_event), NULL);
}

static void assert_outer_event_is_whole(uint64_t lost)
{
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    assert_int_equal(gct_reader_info(events.reader)->lost, lost);
    const struct gct_event *outer = next_of_kind(&events, GCT_EV_cpu_sample);
    assert_non_null(outer);
    assert_int_equal(outer->as.cpu_sample.addresses.list->count, 1);
    assert_int_equal(outer->as.cpu_sample.addresses.list->items[0], TRAP_ITEM);
    gct_reader_close(events.reader);
    assert_int_equal(count_of_kind(TRACE, GCT_EV_mark), 1 - lost);
}

static void only_a_nested_handler_loses_its_event(void **state)
{
    (void)state;
    run_host(OBJECTS(), interrupt_a_plain_call);
    assert_outer_event_is_whole(0);
    run_host(OBJECTS(), interrupt_a_signal_call);
    assert_outer_event_is_whole(1);
}

static void signal_once(unsigned writer)
{
    signal_numbered(writer, 0);
}

static void signal_from_new_threads(void)
{
    stall_drain();
    hooks.wait = abort;
    run_writers(3, signal_once);
    hooks.wait = NULL;
    release_drain();
}

static void a_handler_without_rings_takes_the_spare_pair_or_drops(void **state)
{
    (void)state;
    run_host(OBJECTS(), signal_from_new_threads);
    struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
    assert_int_equal(tally.writers[0].count + tally.writers[1].count + tally.writers[2].count, 1);
    assert_int_equal(tally.lost, 2);
}

int main(void)
{
    sem_init(&handled, 0, 0);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_handlers_events_keep_their_place_in_the_thread),
        SCRATCH_TEST(a_handler_may_interrupt_its_threads_event),
        SCRATCH_TEST(a_handler_drops_and_never_waits),
        SCRATCH_TEST(only_a_nested_handler_loses_its_event),
        SCRATCH_TEST(a_handler_without_rings_takes_the_spare_pair_or_drops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
