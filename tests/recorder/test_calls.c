/* Tests the fast path for method calls, on which several events may share one timestamp. */
#include "recorder/host.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#define CALLS 150000U /* enough to fill a ring several times */
#define THREADS 2U

static void *call(void *unused)
{
    for (uintptr_t method = 1; method <= CALLS; method++) {
        gct_emit_method_enter((void *)method);
        if (method % 1000 == 0)
            gct_emit_heap_size(method);
        if (method % 3 == 0)
            gct_emit_method_unwind((void *)method);
        else
            gct_emit_method_leave((void *)method);
    }
    return unused;
}

static void call_and_die(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    raise(SIGKILL);
}

struct caller {
    uint64_t thread;
    uint64_t method;
    uint64_t time_ns;
    bool in_call;
};

static void follow(struct caller *caller, const struct gct_event *event)
{
    assert_true(event->time_ns >= caller->time_ns);
    caller->thread = event->thread;
    caller->time_ns = event->time_ns;
    assert_int_equal(event->kind == GCT_EV_method_enter, !caller->in_call);
    caller->method += !caller->in_call;
    assert_int_equal(event->as.values[0].u, caller->method);
    if (event->kind == GCT_EV_heap_size)
        return;
    if (caller->in_call)
        assert_int_equal(event->kind == GCT_EV_method_unwind, caller->method % 3 == 0);
    caller->in_call = !caller->in_call;
}

static void every_call_is_there_once_and_in_order(void **state)
{
    (void)state;
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        expect_death(start_host(&(struct gct_config){.order = order}, call_and_die), SIGKILL);
        struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_KILLED)};
        struct caller callers[THREADS] = {0};
        for (const struct gct_event *event; (event = next_event(&events));)
            if (event->kind != GCT_EV_recorder_wait)
                follow(&callers[callers[0].thread && callers[0].thread != event->thread], event);
        for (size_t i = 0; i < THREADS; i++)
            assert_true(callers[i].method == CALLS && !callers[i].in_call);
        gct_reader_close(events.reader);
    }
}

#define TIMED_CALLS 1000U
#define CALL_NS 5000U

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void make_calls_of_known_length(void)
{
    for (size_t i = 0; i < TIMED_CALLS; i++) {
        gct_emit_method_enter(TRACE);
        for (uint64_t end = now_ns() + CALL_NS; now_ns() < end;)
            continue;
        gct_emit_method_leave(TRACE);
    }
    gct_stop();
    gct_emit_method_enter(TRACE);
}

static void a_long_call_has_its_full_duration(void **state)
{
    (void)state;
    run_host(OBJECTS(), make_calls_of_known_length);
    struct events events = {.reader = open_whole_trace(TRACE, GCT_ENDING_CLOSED)};
    for (size_t i = 0; i < TIMED_CALLS; i++) {
        uint64_t began_ns = next_of_kind(&events, GCT_EV_method_enter)->time_ns;
        assert_true(next_of_kind(&events, GCT_EV_method_leave)->time_ns - began_ns >= CALL_NS);
    }
    assert_null(next_of_kind(&events, GCT_EV_method_enter));
    gct_reader_close(events.reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_call_is_there_once_and_in_order),
        SCRATCH_TEST(a_long_call_has_its_full_duration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
