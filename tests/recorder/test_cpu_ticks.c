/* Tests the sampling of a thread that is asleep at each of the kernel's ticks. */
#include "recorder/burn.h"

#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORK_MS 200

static bool allows_perf_events(void)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1};
    if (prctl(PR_GET_SECCOMP) > 0)
        return false;
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    return fd >= 0 && close(fd) == 0;
}

static bool has_perf_event(void)
{
    g_autofree char *maps = NULL;
    assert_true(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    return strstr(maps, "[perf_event]") != NULL;
}

static void work_until_sampled(void)
{
    for (int round = 0; round < 100 && !has_perf_event(); round++)
        burn_between_ticks(30);
    assert_true(has_perf_event());
    assert_int_equal(burn_between_ticks(WORK_MS), 0);
    gct_stop();
    assert_false(has_perf_event());
}

static void work(void)
{
    burn_between_ticks(WORK_MS);
}

static void assert_work_is_accounted_for(void)
{
    assert_true(samples_of(TRACE, 0) + unsampled_ms_in(TRACE, false) >= WORK_MS - 5);
}

static void it_is_sampled_without_interrupting_its_sleep(void **state)
{
    (void)state;
    bool is_allowed = allows_perf_events();
    run_host(SAMPLING, is_allowed ? work_until_sampled : work);
    assert_work_is_accounted_for();
    /* The rest of its time is spent in the kernel, on going to sleep and waking. */
    if (is_allowed)
        assert_true(samples_of(TRACE, 0) >= WORK_MS / 2);
}

static void work_under_a_deadly_filter(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {G_N_ELEMENTS(steps), steps};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    assert_true(gct_start(SAMPLING));
    work();
}

static void a_filter_that_forbids_perf_events_does_not_kill_it(void **state)
{
    (void)state;
    run_host(NULL, work_under_a_deadly_filter);
    assert_work_is_accounted_for();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(it_is_sampled_without_interrupting_its_sleep),
        SCRATCH_TEST(a_filter_that_forbids_perf_events_does_not_kill_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
