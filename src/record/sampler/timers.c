/* Creates, checks and deletes the CPU sampler's timers. It makes the system calls directly, since
 * libc's timer functions may allocate. */
#include "record/sampler/timers.h"

#include "base/sorted.h"
#include "record/emit_signal.h"
#include "record/paths.h"
#include "record/sampler/signal.h"
#include "record/sampler/stack.h"
#include "record/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A search costs some microseconds for each thread, so more threads make them rarer. */
#define SEARCH_INTERVAL_NS (50 * GCT_NS_PER_MS)
#define SEARCH_INTERVAL_PER_THREAD_NS (GCT_NS_PER_MS / 2)

/* The drain logs its own CPU time in steps of at least this much. */
#define OWN_TIME_STEP_NS (10 * GCT_NS_PER_MS)

/* A thread gets a perf timer once the ticks have missed this much of its CPU time in a row. */
#define MIN_MISSED_NS (20 * GCT_NS_PER_MS)

static uint64_t period_of(const struct gct_cpu_timers *timers)
{
    return GCT_NS_PER_S / timers->recorder->settings.cpu_hz;
}

/* Returns false, with errno set, if there is no memory for the handler's stack. */
static bool open_account(struct gct_cpu_account *account, uint32_t thread)
{
    if (!atomic_load(&account->stack_top))
        atomic_store(&account->stack_top, gct_cpu_stack_map());
    if (!atomic_load(&account->stack_top))
        return false;
    /* A fork may have caught another thread in the handler. */
    if (account->process != getpid())
        atomic_store(&account->stack_in_use, false);
    account->process = getpid();

    uint64_t user_ns = 0;
    uint64_t all_ns = 0;
    gct_read_cpu_clock(thread, GCT_CPU_USER_TICKS, &user_ns);
    gct_read_cpu_clock(thread, GCT_CPU_ALL_TICKS, &all_ns);
    atomic_store(&account->user_ticks_ns, user_ns);
    atomic_store(&account->all_ticks_ns, all_ns);
    atomic_store(&account->perf_thread, 0);
    atomic_store(&account->is_blocked, false);
    atomic_store(&account->signalled, 0);
    atomic_store(&account->accounted, 0);
    return true;
}

/* Returns 0 or an errno value, which is EINVAL if the thread has ended. */
static int start_timer(const struct gct_cpu_timers *timers, struct gct_cpu_timer *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = timers->signal};
    event.sigev_value.sival_ptr = timer->account;
    event._sigev_un._tid = (pid_t)timer->thread;
    uint64_t cpu_ns = 0;
    if (!open_account(timer->account, timer->thread) ||
        !gct_read_cpu_clock(timer->thread, GCT_CPU_EXACT, &cpu_ns) ||
        syscall(SYS_timer_create, gct_cpu_clock_id(timer->thread), &event, &timer->id) != 0)
        return errno;
    timer->overdue_since_ns = GCT_FOREVER;

    /* The first sample comes at a random point of the period, or a thread that ends within one
     * would never be seen. */
    uint64_t period_ns = period_of(timers);
    uint64_t now_ns = gct_monotonic_ns();
    uint64_t first_ns = 1 + gct_checksum(&now_ns, sizeof now_ns) % period_ns;
    atomic_store(&timer->account->first_due_ns, cpu_ns + first_ns);
    const long times[] = {(long)(period_ns / GCT_NS_PER_S), (long)(period_ns % GCT_NS_PER_S),
                          (long)(first_ns / GCT_NS_PER_S), (long)(first_ns % GCT_NS_PER_S)};
    /* It fails only if the thread has ended, and a later search then deletes the timer. */
    syscall(SYS_timer_settime, timer->id, 0, times, NULL);
    return 0;
}

static int compare_threads(const void *timer, const void *thread)
{
    return gct_order(((const struct gct_cpu_timer *)timer)->thread, *(const uint32_t *)thread);
}

static void add_thread(struct gct_cpu_timers *timers, uint32_t thread)
{
    size_t place =
        gct_count_up_to(timers->all, timers->count, sizeof *timers->all, &thread, compare_threads);
    if ((place > 0 && timers->all[place - 1].thread == thread) || thread == timers->drain_thread ||
        timers->count == GCT_MAX_THREADS)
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

static void add_listed_thread(int folder, const char *name, void *timers)
{
    (void)folder;
    uint32_t thread = 0; /* stays 0 for the entries . and .. */
    for (; *name >= '0' && *name <= '9'; name++)
        thread = thread * 10 + (uint32_t)(*name - '0');
    if (thread != 0)
        add_thread(timers, thread);
}

/* Gives a timer to each thread that /proc lists. A thread may be missed while others start or end,
 * and a later search then finds it. */
static void add_new_threads(struct gct_cpu_timers *timers)
{
    struct gct_descriptor *folder = &timers->recorder->session.task_folder;
    /* Counting the threads is far cheaper than listing them. Only the drain needs no timer. */
    if (folder->is_open && gct_count_threads() == timers->count + 1)
        return;
    if (gct_descriptor_keep_open(folder, "/proc/self/task", O_RDONLY | O_DIRECTORY) &&
        lseek(folder->fd, 0, SEEK_SET) == 0)
        gct_visit_folder(folder->fd, add_listed_thread, timers);
}

/* The drain needs rings of its own to emit events. If the file has no room for them, the next
 * transfer fails too, and reports the reason. */
static bool claim_rings(struct gct_recorder *recorder)
{
    return gct_try_attach(recorder) ||
           (gct_rings_supply(recorder->session.pool, &recorder->session.file, 1) == 0 &&
            gct_try_attach(recorder));
}

static void log_unsampled(const struct gct_cpu_timers *timers, uint32_t thread, uint64_t periods,
                          bool blocked)
{
    const gct_value values[] = {gct_u64(periods * period_of(timers)), gct_flag(blocked)};
    bool is_ours =
        thread != 0 && thread == atomic_load(&timers->recorder->session.snapshots.requester.id);
    gct_emit_from_drain(timers->recorder, thread,
                        is_ours ? GCT_EV_recorder_cpu : GCT_EV_cpu_unsampled, values);
}

/* Logs the CPU time that the drain has used since it last did so, if that is at least `least_ns`.
 */
static void log_own_time(struct gct_cpu_timers *timers, uint64_t least_ns)
{
    uint64_t used_ns = 0;
    gct_read_cpu_clock(0, GCT_CPU_EXACT, &used_ns);
    /* A drain that has taken over from another has a new clock. */
    if (timers->logged_thread != gct_kernel_thread_id())
        timers->logged_own_ns = 0;
    timers->logged_thread = gct_kernel_thread_id();
    if (used_ns - timers->logged_own_ns < least_ns || !claim_rings(timers->recorder))
        return;
    gct_emit_from_drain(timers->recorder, timers->logged_thread, GCT_EV_recorder_cpu,
                        (const gct_value[]){gct_u64(used_ns - timers->logged_own_ns)});
    timers->logged_own_ns = used_ns;
}

/* Logs as unsampled the periods that were due at the last check and are not accounted for. It does
 * nothing if the drain can get no rings. */
static void log_due_as_unsampled(const struct gct_cpu_timers *timers,
                                 const struct gct_cpu_timer *timer)
{
    struct gct_cpu_account *account = timer->account;
    if (timer->due <= atomic_load(&account->accounted) || !claim_rings(timers->recorder))
        return;
    uint64_t periods = gct_cpu_account_advance(account, timer->due);
    if (periods > 0)
        log_unsampled(timers, timer->thread, periods, atomic_load(&account->is_blocked));
}

/* Once a signal is overdue, the next tick in user mode delivers it, unless the thread blocks it.
 * This function waits for two such ticks, since the kernel counts the first just before the handler
 * runs. */
static void watch_for_blocking(struct gct_cpu_timer *timer)
{
    uint64_t user_ns = 0;
    if (!gct_read_cpu_clock(timer->thread, GCT_CPU_USER_TICKS, &user_ns))
        return;
    uint64_t signalled = atomic_load(&timer->account->signalled);
    if (signalled != timer->signalled)
        timer->overdue_since_ns = GCT_FOREVER;
    timer->signalled = signalled;
    if (timer->due > signalled && timer->overdue_since_ns == GCT_FOREVER)
        timer->overdue_since_ns = user_ns;
    else if (timer->due > signalled && user_ns - timer->overdue_since_ns > gct_kernel_tick_ns())
        atomic_store(&timer->account->is_blocked, true);
}

/* Gives the thread a perf timer if its signal is long overdue because few ticks have hit it. A
 * blocked signal or a long system call also makes the signal overdue, but the ticks then go on
 * counting. This is tried only once for each thread. */
static void watch_for_missed_ticks(const struct gct_cpu_timers *timers, struct gct_cpu_timer *timer,
                                   uint64_t overdue_ns)
{
    struct gct_cpu_account *account = timer->account;
    /* Blocked real-time signals would pile up, until the kernel sent a fatal SIGIO instead. */
    if (timers->signal != GCT_CPU_FIRST_SIGNAL)
        return;
    uint64_t ticks_ns = 0;
    if (atomic_load(&account->perf_thread) != 0 || overdue_ns < MIN_MISSED_NS ||
        !gct_read_cpu_clock(timer->thread, GCT_CPU_ALL_TICKS, &ticks_ns) ||
        ticks_ns - atomic_load(&account->all_ticks_ns) > overdue_ns / 2)
        return;
    atomic_store(&account->perf_thread, timer->thread);
    timer->perf_timer = gct_perf_timer_start(timer->thread, period_of(timers), timers->signal);
}

/* Updates the thread's due periods, and logs those that no signal will come for. Returns whether
 * the thread is still alive. */
static bool check_thread(const struct gct_cpu_timers *timers, struct gct_cpu_timer *timer)
{
    uint64_t cpu_ns = 0;
    bool is_alive = gct_read_cpu_clock(timer->thread, GCT_CPU_EXACT, &cpu_ns);
    if (is_alive)
        timer->due = gct_cpu_account_due(timer->account, cpu_ns, period_of(timers));
    uint64_t signalled = atomic_load(&timer->account->signalled);
    if (is_alive && timer->due > signalled) {
        watch_for_blocking(timer);
        watch_for_missed_ticks(timers, timer, (timer->due - signalled - 1) * period_of(timers));
    }
    if (!is_alive || atomic_load(&timer->account->is_blocked))
        log_due_as_unsampled(timers, timer);
    return is_alive;
}

static void delete_timer(struct gct_cpu_timers *timers, const struct gct_cpu_timer *timer)
{
    syscall(SYS_timer_delete, timer->id);
    gct_perf_timer_stop(timer->perf_timer);
    atomic_store(&timer->account->perf_thread, 0);
    timers->accounted_by_former_timers += atomic_load(&timer->account->accounted);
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
            delete_timer(timers, &timer);
        }
    }
    timers->count = kept;
}

/* Returns the CPU time of all threads but the drain, including threads that have ended. */
static uint64_t host_cpu_ns(void)
{
    uint64_t drain_ns = 0;
    gct_read_cpu_clock(0, GCT_CPU_EXACT, &drain_ns);
    struct timespec process = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
    return (uint64_t)process.tv_sec * GCT_NS_PER_S + (uint64_t)process.tv_nsec - drain_ns;
}

void gct_cpu_timers_report(struct gct_cpu_timers *timers)
{
    if (timers->recorder->settings.cpu_hz == 0)
        return;
    uint64_t used_ns = host_cpu_ns() - timers->host_cpu_at_start_ns;
    check_threads(timers);
    uint64_t accounted = timers->accounted_by_former_timers;
    for (size_t i = 0; i < timers->count; i++) {
        log_due_as_unsampled(timers, &timers->all[i]);
        accounted += atomic_load(&timers->all[i].account->accounted);
    }
    /* The rest was used by threads before they had a timer, or after their last check. */
    uint64_t periods = used_ns / period_of(timers);
    if (periods > accounted && claim_rings(timers->recorder))
        log_unsampled(timers, 0, periods - accounted, false);
    log_own_time(timers, period_of(timers));
}

void gct_cpu_timers_stop(struct gct_cpu_timers *timers)
{
    for (size_t i = 0; i < timers->count; i++)
        delete_timer(timers, &timers->all[i]);
    timers->count = 0;
    timers->signal = 0;
    timers->next_search_ns = GCT_FOREVER;
    gct_descriptor_close(&timers->recorder->session.task_folder);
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
    timers->host_cpu_at_start_ns = host_cpu_ns();
    timers->next_search_ns = recorder->settings.cpu_hz > 0 && take_signal(timers) ? 0 : GCT_FOREVER;
    gct_cpu_timers_search(timers, 0);
}

void gct_cpu_timers_add_attached(struct gct_cpu_timers *timers)
{
    const struct gct_ring_pool *pool = timers->recorder->session.pool;
    for (size_t i = 0; timers->signal != 0 && i < atomic_load(&pool->count); i++) {
        uint32_t owner = atomic_load(&pool->threads[i].owner);
        if (owner != 0 && owner != GCT_RINGS_RELEASED)
            add_thread(timers, owner);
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
    log_own_time(timers, OWN_TIME_STEP_NS);
    size_t before = timers->count;
    add_new_threads(timers);
    timers->next_search_ns =
        now_ns + SEARCH_INTERVAL_NS + timers->count * SEARCH_INTERVAL_PER_THREAD_NS;
    return timers->count - before;
}
