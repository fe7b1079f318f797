/* The timer calls are the kernel's own, since libc's may allocate. */
#include "record/cpu_timers.h"

#include "record/cpu_signal.h"
#include "record/thread.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A search costs some microseconds for each thread, so more threads make them rarer. */
#define SEARCH_INTERVAL_NS (50 * GCT_NS_PER_MS)
#define SEARCH_INTERVAL_PER_THREAD_NS (GCT_NS_PER_MS / 2)

/* As pthread_getcpuclockid makes it, which takes no kernel id. */
static clockid_t cpu_clock_of(uint32_t thread)
{
    enum { SCHEDULER_TIME = 2, OF_ONE_THREAD = 4 };
    return (clockid_t)(~thread << 3 | OF_ONE_THREAD | SCHEDULER_TIME);
}

/* False if the thread has ended. */
static bool read_cpu_clock(uint32_t thread, uint64_t *time_ns)
{
    struct timespec time = {0};
    bool is_alive = clock_gettime(cpu_clock_of(thread), &time) == 0;
    *time_ns = (uint64_t)time.tv_sec * GCT_NS_PER_S + (uint64_t)time.tv_nsec;
    return is_alive;
}

static uint64_t period_of(const struct gct_cpu_timers *timers)
{
    return GCT_NS_PER_S / timers->recorder->settings.cpu_hz;
}

/* Returns 0 or an errno value, which is EINVAL if the thread has ended. */
static int start_timer(const struct gct_cpu_timers *timers, struct gct_cpu_timer *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = timers->signal};
    event.sigev_value.sival_ptr = timer->account;
    event._sigev_un._tid = (pid_t)timer->thread;
    uint64_t cpu_ns = 0;
    if (!read_cpu_clock(timer->thread, &cpu_ns) ||
        syscall(SYS_timer_create, cpu_clock_of(timer->thread), &event, &timer->id) != 0)
        return errno;
    atomic_store(&timer->account->signalled, 0);
    atomic_store(&timer->account->settled, 0);

    /* The first sample comes at a random point of the period, or a thread that ends within one
     * would never be seen. */
    uint64_t period_ns = period_of(timers);
    uint64_t now_ns = gct_monotonic_ns();
    uint64_t first_ns = 1 + gct_checksum(&now_ns, sizeof now_ns) % period_ns;
    timer->first_due_ns = cpu_ns + first_ns;
    const long times[] = {(long)(period_ns / GCT_NS_PER_S), (long)(period_ns % GCT_NS_PER_S),
                          (long)(first_ns / GCT_NS_PER_S), (long)(first_ns % GCT_NS_PER_S)};
    /* It fails only if the thread has ended, and a later search then deletes the timer. */
    syscall(SYS_timer_settime, timer->id, 0, times, NULL);
    return 0;
}

static size_t place_of(const struct gct_cpu_timers *timers, uint32_t thread)
{
    size_t low = 0;
    for (size_t high = timers->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (timers->all[middle].thread < thread)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_thread(uint32_t thread, void *data)
{
    struct gct_cpu_timers *timers = data;
    size_t place = place_of(timers, thread);
    if ((place < timers->count && timers->all[place].thread == thread) ||
        thread == timers->drain_thread || timers->count == GCT_MAX_THREADS)
        return;
    struct gct_cpu_timer timer = {.thread = thread, .account = timers->all[timers->count].account};
    if (!timer.account)
        timer.account = &timers->recorder->cpu_accounts[timers->count];
    int error = start_timer(timers, &timer);
    if (error && error != EINVAL)
        gct_say("some threads are not sampled: no timer for them: %s", gct_errno_text(error));
    if (error)
        return;
    struct gct_cpu_timer *slot = &timers->all[place];
    memmove(slot + 1, slot, (timers->count++ - place) * sizeof *slot);
    *slot = timer;
}

/* Counts the samples that are overdue. Returns whether the thread is still there. */
static bool check_thread(const struct gct_cpu_timers *timers, const struct gct_cpu_timer *timer)
{
    uint64_t cpu_ns = 0;
    if (!read_cpu_clock(timer->thread, &cpu_ns))
        return false;
    uint64_t due =
        cpu_ns < timer->first_due_ns ? 0 : 1 + (cpu_ns - timer->first_due_ns) / period_of(timers);
    uint64_t most = gct_most_periods_per_signal(timers->recorder->settings.cpu_hz);
    if (due > atomic_load(&timer->account->settled) + most)
        gct_count_drops(timers->recorder, NULL, GCT_FAMILY_CPU,
                        gct_cpu_account_settle(timer->account, due));
    return true;
}

static void check_threads(struct gct_cpu_timers *timers)
{
    size_t kept = 0;
    for (size_t i = 0; i < timers->count; i++) {
        struct gct_cpu_timer timer = timers->all[i];
        if (check_thread(timers, &timer)) {
            timers->all[i] = timers->all[kept];
            timers->all[kept++] = timer;
        } else {
            syscall(SYS_timer_delete, timer.id);
        }
    }
    timers->count = kept;
}

void gct_cpu_timers_stop(struct gct_cpu_timers *timers)
{
    for (size_t i = 0; i < timers->count; i++)
        syscall(SYS_timer_delete, timers->all[i].id);
    timers->count = 0;
    timers->signal = 0;
    timers->next_search_ns = GCT_FOREVER;
    gct_thread_list_close(&timers->recorder->session.threads);
}

static bool take_signal(struct gct_cpu_timers *timers)
{
    timers->signal = gct_cpu_signal_claim(&timers->recorder->session.host_signal_mask);
    if (timers->signal == 0)
        gct_say("not sampling the CPU: the program uses or blocks every signal that could serve");
    return timers->signal != 0;
}

void gct_cpu_timers_start(struct gct_cpu_timers *timers, struct gct_recorder *recorder)
{
    timers->recorder = recorder;
    timers->drain_thread = gct_kernel_thread_id();
    timers->next_search_ns = recorder->settings.cpu_hz > 0 && take_signal(timers) ? 0 : GCT_FOREVER;
    gct_cpu_timers_search(timers, 0);
}

void gct_cpu_timers_add_attached(struct gct_cpu_timers *timers)
{
    const struct gct_ring_pool *pool = timers->recorder->session.pool;
    for (size_t i = 0; timers->signal != 0 && i < atomic_load(&pool->count); i++) {
        uint32_t owner = atomic_load(&pool->threads[i].owner);
        if (owner != 0)
            add_thread(owner, timers);
    }
}

size_t gct_cpu_timers_search(struct gct_cpu_timers *timers, uint64_t now_ns)
{
    if (now_ns < timers->next_search_ns)
        return 0;
    /* The host may have found its own use for the signal. */
    if (!gct_cpu_signal_is_ours(timers->signal)) {
        gct_cpu_timers_stop(timers);
        if (!take_signal(timers))
            return 0;
    }
    check_threads(timers);
    size_t before = timers->count;
    struct gct_thread_list *threads = &timers->recorder->session.threads;
    /* The one without a timer is the drain. */
    if (gct_thread_list_count(threads) != before + 1)
        gct_thread_list_visit(threads, add_thread, timers);
    timers->next_search_ns =
        now_ns + SEARCH_INTERVAL_NS + timers->count * SEARCH_INTERVAL_PER_THREAD_NS;
    return timers->count - before;
}
