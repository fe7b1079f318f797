/* Delays SIGINT and SIGTERM for one last collection; see <gctrail/ending.h>.
 *
 * The first signal starts a timer that sends the same signal again at short intervals. These ticks
 * give the runtime further chances to hold a thread, and they enforce the deadline even if every
 * thread is stuck, the recorder's included. */
#include "record/ending.h"

#include "record/interruption.h"
#include "record/state.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>

#define TICK_NS (10 * GCT_NS_PER_MS)

/* How long the signal waits for a snapshot to begin, for it to end, and for its collection to end
 * after it. */
#define BEGIN_WITHIN_NS (3 * GCT_NS_PER_S)
#define END_WITHIN_NS (60 * GCT_NS_PER_S)
#define DELIVER_WITHIN_NS (500 * GCT_NS_PER_MS)

/* A snapshot that `gctrail record` asked for this recently was for the same signal. */
#define SAME_SIGNAL_NS GCT_NS_PER_S

static const int ending_signals[] = {SIGINT, SIGTERM};

static gct_ending_handler *_Atomic runtime_handler;

/* Set while we call sigaction ourselves, which may lead to gct_after_signal_action. It is
 * volatile because glibc promises the compiler that sigaction never calls back into this file. */
static __thread volatile bool is_own_call __attribute__((tls_model("initial-exec")));
static __thread bool is_in_handler __attribute__((tls_model("initial-exec")));

static void on_signal(int number, siginfo_t *info, void *context);

static struct sigaction exchange_action(int number, const struct sigaction *action)
{
    struct sigaction old = {0};
    bool was_own_call = is_own_call;
    is_own_call = true;
    sigaction(number, action, &old);
    is_own_call = was_own_call;
    return old;
}

static struct sigaction default_action(void)
{
    return (struct sigaction){.sa_handler = SIG_DFL};
}

static struct sigaction our_action(void)
{
    /* A held thread stays in the handler, and must still get the ticks and a second signal. */
    return (struct sigaction){.sa_sigaction = on_signal,
                              .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER};
}

static void replace_action(int number, struct sigaction expected, struct sigaction action)
{
    if (exchange_action(number, NULL).sa_handler != expected.sa_handler)
        return;
    /* If the program has changed the action since we looked, its choice stands. */
    struct sigaction replaced = exchange_action(number, &action);
    if (replaced.sa_handler != expected.sa_handler)
        exchange_action(number, &replaced);
}

static void catch_if_default(int number)
{
    /* The first process of a PID namespace ignores a signal whose action is the default. */
    if (gct_running_recorder() && getpid() != 1)
        replace_action(number, default_action(), our_action());
}

static void die_of(int number)
{
    struct sigaction action = default_action();
    exchange_action(number, &action);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
}

static bool start_ticks(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    const long times[] = {0, TICK_NS, 0, TICK_NS};
    int timer = 0;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, times, NULL) == 0;
}

static bool is_overdue(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    uint64_t arrived = atomic_load(&snapshots->delayed_since_ns);
    uint64_t begun = atomic_load(&snapshots->last_begin_ns);
    uint64_t ended = atomic_load(&snapshots->last_end_ns);
    uint64_t deadline = arrived + BEGIN_WITHIN_NS;
    if (ended > arrived)
        deadline = ended + DELIVER_WITHIN_NS;
    else if (begun > ended)
        deadline = arrived + END_WITHIN_NS;
    return gct_now_ns(recorder) >= deadline;
}

static void ask_for_last_snapshot(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    uint64_t served = atomic_load(&snapshots->announcement_served_ns);
    if (gct_takes_last_snapshot(recorder->settings.heap) &&
        (served == 0 || gct_now_ns(recorder) - served > SAME_SIGNAL_NS))
        atomic_store(&snapshots->asked_by_runtime, true);
}

/* Starts the delay, or decides whether it may go on. */
static bool may_delay(struct gct_recorder *recorder, int number, const siginfo_t *info)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    /* The code that follows a call of `raise` is not meant to run. */
    if ((info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE) &&
        info->si_pid == getpid())
        return false;
    uint64_t arrived = 0;
    if (atomic_compare_exchange_strong(&snapshots->delayed_since_ns, &arrived,
                                       gct_now_ns(recorder))) {
        ask_for_last_snapshot(recorder);
        atomic_store(&snapshots->delayed_signal, number);
        return start_ticks(number);
    }
    bool is_second = info->si_code != SI_TIMER && gct_now_ns(recorder) - arrived > GCT_ECHO_NS;
    return !is_second && !is_overdue(recorder);
}

static void consult_runtime(struct gct_recorder *recorder, gct_ending_handler *handler,
                            const ucontext_t *context)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_interruption interruption = gct_interruption_of(context);
    is_in_handler = true;
    bool holds = handler(&interruption);
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (channel)
        gct_channel_wake_recorder(channel);
    /* This thread watches the deadline too, in case another installs a handler for the ticks. */
    for (_Atomic uint32_t never = 0; holds && !is_overdue(recorder);)
        gct_futex_wait(&never, 0, TICK_NS);
    if (holds)
        gct_deliver_ending_signal();
    is_in_handler = false;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    struct sigaction current = exchange_action(number, NULL);
    /* Otherwise a later handler of the program's is passing the signal on to the one that it has
     * replaced. It would not have called the default action. */
    if (current.sa_sigaction == on_signal) {
        struct gct_recorder *recorder = gct_running_recorder();
        gct_ending_handler *handler = atomic_load(&runtime_handler);
        /* SA_SIGINFO is lost if the program saves and restores our handler with `signal`. */
        if (!recorder || !handler || !(current.sa_flags & SA_SIGINFO) ||
            !may_delay(recorder, number, info)) {
            gct_deliver_ending_signal();
            die_of(number);
        } else if (!is_in_handler) {
            consult_runtime(recorder, handler, context);
        }
    }
    errno = saved;
}

/* Returns the signal that is being delayed in this process, or 0. */
static int delayed_signal(void)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    int number = recorder ? atomic_load(&recorder->session.snapshots.delayed_signal) : 0;
    return number != 0 && recorder->session.pid == getpid() ? number : 0;
}

static bool is_ending_signal(int number)
{
    return number == SIGINT || number == SIGTERM;
}

bool gct_signal_may_end_program(int number)
{
    return is_ending_signal(number) && exchange_action(number, NULL).sa_handler != SIG_IGN;
}

void gct_delay_ending_signals(gct_ending_handler *handler)
{
    int saved = errno;
    if (!atomic_exchange(&runtime_handler, handler) && !handler)
        return;
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) {
        if (handler)
            catch_if_default(ending_signals[i]);
        else
            replace_action(ending_signals[i], our_action(), default_action());
    }
    if (!handler)
        gct_deliver_ending_signal();
    errno = saved;
}

bool gct_is_ending(void)
{
    return delayed_signal() != 0;
}

void gct_deliver_ending_signal(void)
{
    int number = delayed_signal();
    if (number != 0)
        die_of(number);
}

void gct_after_signal_action(int number, struct sigaction *old)
{
    if (is_own_call || !is_ending_signal(number))
        return;
    if (old && old->sa_sigaction == on_signal)
        *old = default_action();
    if (!atomic_load(&runtime_handler))
        return;
    /* A program that restores the default with the signal blocked is usually handling it, and is
     * about to raise it again. */
    int saved = errno;
    sigset_t blocked;
    if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, number))
        catch_if_default(number);
    errno = saved;
}
