/* Tests that a thread which is suspended inside the recorder, for example by a collector's signal,
 * blocks no other thread. */
#include "recorder/hooks.h"
#include "recorder/numbered.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#define MUTATORS 3
#define PAUSES 60
#define EVENTS_PER_RUN 3000U
#define EVENTS_PER_PAUSE 500U

static sem_t frozen;
static sem_t thawed;

static void freeze(void)
{
    sem_post(&frozen);
    await(&thawed);
}

static pthread_t mutators[MUTATORS];
static sem_t may_run[MUTATORS];
static GRand *randomness;

static void suspend(int signal_number)
{
    (void)signal_number;
    int saved = errno;
    freeze();
    sem_post(&frozen);
    errno = saved;
}

static void *mutate(void *argument)
{
    unsigned writer = GPOINTER_TO_UINT(argument);
    for (uint64_t run = 0; run < PAUSES; run++) {
        await(&may_run[writer]);
        emit_range(writer, run * EVENTS_PER_RUN, (run + 1) * EVENTS_PER_RUN);
    }
    await(&may_run[writer]);
    return NULL;
}

static void post_to_all(void)
{
    for (unsigned i = 0; i < MUTATORS; i++)
        sem_post(&may_run[i]);
}

static void await_all(void)
{
    for (unsigned i = 0; i < MUTATORS; i++)
        await(&frozen);
}

static void pause_the_world(uint64_t pause)
{
    gct_emit_world_stopping(0);
    for (unsigned i = 0; i < MUTATORS; i++)
        pthread_kill(mutators[i], SIGUSR1);
    await_all();
    gct_emit_world_stopped(0);
    emit_range(MUTATORS, pause * EVENTS_PER_PAUSE, (pause + 1) * EVENTS_PER_PAUSE);
    gct_flush();
    gct_emit_world_restarting(0);
    for (unsigned i = 0; i < MUTATORS; i++)
        sem_post(&thawed);
    await_all();
}

static void collect(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = suspend}, NULL);
    for (unsigned i = 0; i < MUTATORS; i++) {
        sem_init(&may_run[i], 0, 0);
        pthread_create(&mutators[i], NULL, mutate, GUINT_TO_POINTER(i));
    }
    for (uint64_t pause = 0; pause < PAUSES; pause++) {
        post_to_all();
        g_usleep((gulong)g_rand_int_range(randomness, 0, 100));
        pause_the_world(pause);
    }
    post_to_all();
    for (unsigned i = 0; i < MUTATORS; i++)
        pthread_join(mutators[i], NULL);
}

/* A mutator's event may lie inside a pause only if it is marked late. */
static void assert_pauses_are_quiet(void)
{
    struct events events = {.reader = open_trace(TRACE)};
    bool stopped = false;
    for (const struct gct_event *event; (event = next_event(&events));) {
        struct numbered numbered;
        if (event->kind == GCT_EV_world_stopped || event->kind == GCT_EV_world_restarting)
            stopped = event->kind == GCT_EV_world_stopped;
        else if (!(event->flags & GCT_EVENT_LATE) && read_numbered(event, &numbered))
            assert_int_equal(stopped, numbered.writer == MUTATORS);
    }
    gct_reader_close(events.reader);
}

static void the_world_is_stopped_at_random_moments(void **state)
{
    (void)state;
    randomness = seeded_random();
    for (enum gct_order order = GCT_ORDER_EPOCH; order <= GCT_ORDER_EXACT; order++) {
        run_host(OBJECTS(.order = order), collect);
        struct tally tally = tally_trace(TRACE, GCT_ENDING_CLOSED);
        for (unsigned i = 0; i < MUTATORS; i++)
            assert_int_equal(tally.writers[i].count, PAUSES * EVENTS_PER_RUN);
        assert_int_equal(tally.writers[MUTATORS].count, PAUSES * EVENTS_PER_PAUSE);
        assert_pauses_are_quiet();
    }
    g_rand_free(randomness);
}

static const struct gct_event_spec victim_spec = {.name = "victim", .fields = "items:list"};
#define VICTIM_KIND (GCT_FIRST_FOREIGN_KIND + GCT_USER_EVENT(0))
static bool dies_at_the_end;

static void freeze_or_record(unsigned role)
{
    if (role == 0) {
        gct_emit_mark(NULL, NULL, 1);
        gct_emit(GCT_USER_EVENT(0), (gct_value[]){gct_list(trap_list(freeze))}, 1);
        gct_emit_mark(NULL, NULL, 2);
        return;
    }
    await(&frozen);
    gct_emit_world_stopped(0);
    emit_range(0, 0, 2 * RINGFUL);
    gct_emit_world_restarting(0);
    gct_flush();
    assert_int_equal(count_of_kind(TRACE, GCT_EV_world_restarting), 1);
    assert_int_equal(count_of_kind(TRACE, VICTIM_KIND), 0);
    sem_post(&thawed);
}

static void record_past_a_frozen_thread(void)
{
    run_writers(2, freeze_or_record);
    if (dies_at_the_end)
        raise(SIGKILL);
}

static void assert_only_the_victim_is_late(void)
{
    g_autoptr(GString) sequence = g_string_new("");
    struct events events = {.reader = open_trace(TRACE)};
    for (const struct gct_event *event; (event = next_event(&events));) {
        assert_int_equal(event->flags, event->kind == VICTIM_KIND ? GCT_EVENT_LATE : 0);
        if (event->kind == VICTIM_KIND)
            assert_int_equal(event->as.values[0].list->items[0], TRAP_ITEM);
        struct numbered numbered;
        if (event->kind != GCT_EV_recorder_wait && !read_numbered(event, &numbered))
            g_string_append_printf(sequence, "%s ",
                                   gct_reader_event_type(events.reader, event->kind)->name);
    }
    assert_string_equal(sequence->str, "mark world_stopped world_restarting victim mark ");
    gct_reader_close(events.reader);
}

static void an_event_frozen_across_a_flush_is_late(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 4; round++) {
        dies_at_the_end = round >= 2;
        pid_t host =
            start_host(OBJECTS(.order = round % 2, .events = &victim_spec, .event_count = 1),
                       record_past_a_frozen_thread);
        if (dies_at_the_end)
            expect_death(host, SIGKILL);
        else
            expect_exit(host);
        assert_complete(TRACE, dies_at_the_end ? GCT_ENDING_KILLED : GCT_ENDING_CLOSED, 1,
                        2 * RINGFUL);
        assert_only_the_victim_is_late();
    }
}

static sem_t drain_is_asleep;
static _Thread_local bool freezes_on_waking;

/* The drain sleeps until it is woken, so that a lost wake-up hangs the test. Otherwise it would
 * only cause a delay of half a second. */
static uint64_t sleep_until_called(uint64_t timeout_ns)
{
    if (timeout_ns <= 1000000)
        return timeout_ns;
    sem_post(&drain_is_asleep);
    return UINT64_MAX;
}

static void freeze_on_waking(void)
{
    if (freezes_on_waking) {
        freezes_on_waking = false;
        freeze();
    }
}

static void (*while_frozen)(void);

static void call_the_drain_or_record(unsigned role)
{
    static sem_t *const attached = &may_run[0];
    if (role == 0) {
        await(attached);
        hooks.drain_sleep = sleep_until_called;
        while (sem_trywait(&drain_is_asleep) != 0) {
            gct_flush();
            g_usleep(2000);
        }
        for (freezes_on_waking = true; freezes_on_waking; g_usleep(2000))
            gct_flush_soon();
        return;
    }
    gct_thread_attach();
    sem_post(attached);
    await(&frozen);
    while_frozen();
    sem_post(&thawed);
}

static void record_past_a_frozen_call(void)
{
    sem_init(&may_run[0], 0, 0);
    sem_init(&drain_is_asleep, 0, 0);
    hooks.wake = freeze_on_waking;
    run_writers(2, call_the_drain_or_record);
}

/* Uses timed events, since plain ones would wake the drain to run the epoch timer. */
static void fill_the_ring(void)
{
    for (unsigned i = 0; i < RINGFUL; i++)
        gct_emit_counter_int(0, i);
}

static void await_a_tick(void)
{
    uint64_t gate = __atomic_load_n(&gct_gate.word, __ATOMIC_RELAXED);
    gct_emit_mark(NULL, NULL, 0);
    while (__atomic_load_n(&gct_gate.word, __ATOMIC_RELAXED) == gate)
        g_usleep(1000);
}

static void a_thread_frozen_while_waking_the_drain_holds_up_nobody(void **state)
{
    (void)state;
    void (*const programs[])(void) = {gct_flush, gct_stop, await_a_tick, fill_the_ring};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        while_frozen = programs[i];
        run_host(OBJECTS(), record_past_a_frozen_call);
    }
    assert_int_equal(count_of_kind(TRACE, GCT_EV_counter_int), RINGFUL);
}

int main(void)
{
    sem_init(&frozen, 0, 0);
    sem_init(&thawed, 0, 0);
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_world_is_stopped_at_random_moments),
        SCRATCH_TEST(an_event_frozen_across_a_flush_is_late),
        SCRATCH_TEST(a_thread_frozen_while_waking_the_drain_holds_up_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
