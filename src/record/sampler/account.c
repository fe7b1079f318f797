/* Decides how many samples a signal is worth. account.h explains the method. */
#include "record/sampler/account.h"

#include "record/os.h"

#include <time.h>

/* Periods that one signal cannot stand for are left to later signals, up to this much time. */
#define MAX_BACKLOG_NS (50 * GCT_NS_PER_MS)

/* The sample of a long system call is repeated for at most this much time, so that the copies fit
 * in the signal ring. */
#define MAX_SYSTEM_CALL_NS (50 * GCT_NS_PER_MS)

/* Builds a clock id as pthread_getcpuclockid does. That function cannot be used, because it takes
 * no kernel thread id and offers only the exact clock. */
static clockid_t clock_of(uint32_t thread, enum gct_cpu_clock clock)
{
    enum { OF_ONE_THREAD = 4 };
    return (clockid_t)(~thread << 3 | OF_ONE_THREAD | clock);
}

int gct_cpu_clock_id(uint32_t thread)
{
    return clock_of(thread, GCT_CPU_EXACT);
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * GCT_NS_PER_S + (uint64_t)time.tv_nsec;
}

bool gct_read_cpu_clock(uint32_t thread, enum gct_cpu_clock clock, uint64_t *time_ns)
{
    struct timespec time = {0};
    bool is_alive = clock_gettime(clock_of(thread, clock), &time) == 0;
    *time_ns = nanoseconds(time);
    return is_alive;
}

uint64_t gct_kernel_tick_ns(void)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return nanoseconds(tick);
}

uint64_t gct_cpu_account_due(const struct gct_cpu_account *account, uint64_t cpu_ns,
                             uint64_t period_ns)
{
    uint64_t first_due_ns = atomic_load(&account->first_due_ns);
    return cpu_ns < first_due_ns ? 0 : 1 + (cpu_ns - first_due_ns) / period_ns;
}

uint64_t gct_cpu_account_advance(struct gct_cpu_account *account, uint64_t last)
{
    uint64_t accounted = atomic_load(&account->accounted);
    while (accounted < last && !atomic_compare_exchange_weak(&account->accounted, &accounted, last))
        continue;
    return accounted < last ? last - accounted : 0;
}

static uint64_t advance_since_last_signal(_Atomic uint64_t *last_ns, enum gct_cpu_clock clock)
{
    uint64_t now_ns = 0;
    gct_read_cpu_clock(0, clock, &now_ns);
    return now_ns - atomic_exchange(last_ns, now_ns);
}

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Unless the signal is blocked, the first tick in user mode after a period's end brings it. */
static bool shows_blocking(uint64_t user_ticks_ns, uint64_t period_ns)
{
    return user_ticks_ns >= period_ns + 2 * gct_kernel_tick_ns();
}

/* Takes at most `most` of the due periods as samples, and gives up on too long a backlog. */
static struct gct_cpu_signal_periods take_samples(struct gct_cpu_account *account, uint64_t due,
                                                  uint64_t most, uint64_t period_ns)
{
    struct gct_cpu_signal_periods periods = {0};
    periods.samples =
        gct_cpu_account_advance(account, lesser(due, atomic_load(&account->accounted) + most));
    periods.unsampled =
        gct_cpu_account_advance(account, due - lesser(due, MAX_BACKLOG_NS / period_ns));
    return periods;
}

struct gct_cpu_signal_periods gct_cpu_account_take_signal(struct gct_cpu_account *account,
                                                          uint64_t expired, uint64_t period_ns)
{
    uint64_t due = atomic_fetch_add(&account->signalled, expired) + expired;
    uint64_t user_ns = advance_since_last_signal(&account->user_ticks_ns, GCT_CPU_USER_TICKS);
    uint64_t all_ns = advance_since_last_signal(&account->all_ticks_ns, GCT_CPU_ALL_TICKS);
    bool was_blocked = atomic_exchange(&account->is_blocked, false);
    if (was_blocked || (expired > 1 && shows_blocking(user_ns, period_ns)))
        return (struct gct_cpu_signal_periods){.unsampled = gct_cpu_account_advance(account, due),
                                               .was_blocked = was_blocked};

    uint64_t tick_ns = gct_kernel_tick_ns();
    uint64_t system_ns = lesser(all_ns - lesser(user_ns, all_ns), MAX_SYSTEM_CALL_NS);
    uint64_t seen_ns = system_ns > tick_ns ? system_ns : tick_ns;
    /* The signal may stand for one period more than the ticks account for, so that a backlog
     * shrinks. */
    return take_samples(account, due, 1 + (seen_ns + period_ns - 1) / period_ns, period_ns);
}

struct gct_cpu_signal_periods gct_cpu_account_take_perf_signal(struct gct_cpu_account *account,
                                                               uint64_t period_ns)
{
    uint64_t user_ns = 0;
    uint64_t cpu_ns = 0;
    gct_read_cpu_clock(0, GCT_CPU_USER_TICKS, &user_ns);
    gct_read_cpu_clock(0, GCT_CPU_EXACT, &cpu_ns);
    /* The ordinary timer's signal is then pending too, and accounts for the blocked time. */
    if (atomic_load(&account->is_blocked) ||
        shows_blocking(user_ns - atomic_load(&account->user_ticks_ns), period_ns))
        return (struct gct_cpu_signal_periods){0};
    return take_samples(account, gct_cpu_account_due(account, cpu_ns, period_ns), 1, period_ns);
}
