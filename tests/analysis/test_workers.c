/* The pool of workers that reads many traces. The order in which results are taken must follow from
 * the costs alone, and few results may wait. */
#include "cli/many/workers.h"
#include "support/support.h"

#include <semaphore.h>
#include <stdatomic.h>

#define TASKS 200
#define MOST_WAITING_PER_WORKER 4

struct log {
    unsigned runs[TASKS];
    size_t order[TASKS];
    size_t taken;
    _Atomic size_t waiting;
    size_t most_waiting;
    bool took_unfinished;
    sem_t *first_may_end; /* if this is set, the first task lasts until all others are taken */
};

static void run(void *state, size_t index)
{
    struct log *log = state;
    log->waiting++;
    while (index == 0 && log->first_may_end && sem_wait(log->first_may_end) != 0)
        continue;
    log->runs[index]++;
}

static void take(void *state, size_t index)
{
    struct log *log = state;
    log->took_unfinished |= log->runs[index] != 1;
    log->order[log->taken++] = index;
    size_t waiting = log->waiting--;
    log->most_waiting = MAX(log->most_waiting, waiting);
    if (log->first_may_end && log->taken == TASKS - 1)
        sem_post(log->first_may_end);
}

static void run_all(struct log *log, const uint64_t *costs, unsigned workers)
{
    gct_run_tasks(&(struct gct_tasks){TASKS, costs, run, take, log}, workers);
    assert_int_equal(log->taken, TASKS);
    assert_false(log->took_unfinished);
    assert_in_range(log->most_waiting, 1, workers * MOST_WAITING_PER_WORKER);
    for (size_t i = 0; i < TASKS; i++)
        assert_int_equal(log->runs[i], 1);
}

static void test_the_order_does_not_depend_on_the_workers(void **state)
{
    (void)state;
    g_autoptr(GRand) random = seeded_random();
    uint64_t costs[TASKS] = {0};
    for (size_t i = TASKS - 1; i-- > 0;)
        costs[i] = costs[i + 1] + (uint64_t)g_rand_int_range(random, 0, i < 5 ? 20000 : 3);
    struct log alone = {0};
    run_all(&alone, costs, 1);
    for (unsigned workers = 2; workers <= 8; workers *= 2) {
        struct log together = {0};
        run_all(&together, costs, workers);
        assert_memory_equal(together.order, alone.order, sizeof alone.order);
    }
}

static void test_a_long_task_does_not_hold_up_the_short_ones(void **state)
{
    (void)state;
    uint64_t costs[TASKS] = {TASKS};
    for (size_t i = 1; i < TASKS; i++)
        costs[i] = 1;
    sem_t first_may_end;
    sem_init(&first_may_end, 0, 0);
    struct log log = {.first_may_end = &first_may_end};
    run_all(&log, costs, 2);
    assert_int_equal(log.order[TASKS - 1], 0);
    sem_destroy(&first_may_end);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_order_does_not_depend_on_the_workers),
        cmocka_unit_test(test_a_long_task_does_not_hold_up_the_short_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
