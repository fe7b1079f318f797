/* Chooses the CPU sampler's signal, and takes a sample in its handler. */
#include "record/sampler/signal.h"

#include "record/interruption.h"
#include "record/modules.h"
#include "record/sampler/stack.h"
#include "record/thread.h"

#include <errno.h>
#include <ucontext.h>

static gct_frame_walker *_Atomic frame_walker;

void gct_set_frame_walker(gct_frame_walker *walker)
{
    atomic_store(&frame_walker, walker);
}

static __thread _Atomic enum gct_role thread_role __attribute__((tls_model("initial-exec")));

/* The accesses are relaxed because only this thread and its signal handlers use the variable. */
enum gct_role gct_set_role(enum gct_role role)
{
    enum gct_role before = atomic_load_explicit(&thread_role, memory_order_relaxed);
    atomic_store_explicit(&thread_role, role, memory_order_relaxed);
    return before;
}

static struct gct_u64_list list_of(const uint64_t *items, size_t count)
{
    return (struct gct_u64_list){items, count < GCT_MAX_FRAMES ? count : GCT_MAX_FRAMES};
}

static void take_sample(struct gct_recorder *recorder, void *context, uint64_t copies)
{
    struct gct_frames frames;
    frames.addresses[0] = gct_interrupted_address(context);
    frames.address_count = 1;
    frames.method_count = 0;
    frames.role = atomic_load_explicit(&thread_role, memory_order_relaxed);
    gct_frame_walker *walker = atomic_load(&frame_walker);
    if (walker)
        walker(context, &frames);
    const struct gct_u64_list addresses = list_of(frames.addresses, frames.address_count);
    const struct gct_u64_list methods = list_of(frames.methods, frames.method_count);

    /* The sample is dropped if a module cannot be logged, because its address could then be
     * attributed to a module that was there before. */
    bool placed = true;
    for (size_t i = 0; placed && i < addresses.count; i++)
        placed = gct_log_module_at(&recorder->session.modules, (uintptr_t)addresses.items[i]);
    if (!placed)
        gct_count_drops(recorder, NULL, GCT_FAMILY_CPU, copies);
    const gct_value values[] = {gct_list(&addresses), gct_list(&methods), gct_u64(frames.role)};
    for (uint64_t i = 0; placed && i < copies; i++)
        gct_signal_emit(GCT_WIRE_SAMPLE_WITH_ROLE, values, sizeof values / sizeof *values);
}

/* Handles a signal that no timer sent. Its sender expects what would happen without our handler. */
static void act_by_default(int signal)
{
    if (signal == GCT_CPU_FIRST_SIGNAL)
        return;
    int saved = errno;
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(signal);
    errno = saved;
}

struct expiry {
    struct gct_recorder *recorder;
    struct gct_cpu_account *account;
    const siginfo_t *info;
    void *context;
};

static void handle_expiry(void *argument)
{
    int saved = errno;
    const struct expiry *expiry = argument;
    uint64_t period_ns = GCT_NS_PER_S / expiry->recorder->settings.cpu_hz;
    struct gct_cpu_signal_periods periods =
        expiry->info->si_code == SI_TIMER
            ? gct_cpu_account_take_signal(expiry->account, 1 + (uint64_t)expiry->info->si_overrun,
                                          period_ns)
            : gct_cpu_account_take_perf_signal(expiry->account, period_ns);
    /* The kernel's frame for this signal may lie on the thread's alternate stack. We have left that
     * stack, so the kernel would put the frame for a fault on top of it. */
    stack_t alternate = {.ss_flags = SS_DISABLE};
    if (!(((const ucontext_t *)expiry->context)->uc_stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &alternate);
    if (periods.samples > 0 && gct_wants(GCT_LEVEL_GC))
        take_sample(expiry->recorder, expiry->context, periods.samples);
    if (periods.unsampled > 0)
        gct_signal_cpu_unsampled(periods.unsampled * period_ns, periods.was_blocked);
    if (!(alternate.ss_flags & SS_DISABLE))
        sigaltstack(&alternate, NULL);
    errno = saved;
}

/* The signal of a perf timer carries no value of ours. Returns NULL if the thread has no such
 * timer. */
static struct gct_cpu_account *find_perf_account(struct gct_recorder *recorder)
{
    uint32_t thread = gct_kernel_thread_id();
    for (size_t i = 0; i < GCT_MAX_THREADS; i++)
        if (atomic_load(&recorder->cpu_accounts[i].perf_thread) == thread)
            return &recorder->cpu_accounts[i];
    return NULL;
}

/* The first call of a function in libc may enter the dynamic linker, which needs several kilobytes
 * of stack. So until this function has left the program's stack, it calls only gettid, which the
 * drain has called before. */
static void on_timer(const siginfo_t *info, void *context)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    struct gct_cpu_account *account =
        info->si_code == SI_TIMER ? info->si_value.sival_ptr : find_perf_account(recorder);
    /* The signal may be left over from an earlier recording. */
    if ((uintptr_t)account - (uintptr_t)recorder->cpu_accounts >= sizeof recorder->cpu_accounts)
        return;
    /* It may also date from before the sampler moved to another signal and gave this account to
     * another thread, which may be using the account's stack. */
    if (atomic_exchange(&account->stack_in_use, true))
        return;
    struct expiry expiry = {recorder, account, info, context};
    gct_call_on_stack(&expiry, handle_expiry, atomic_load(&account->stack_top));
    atomic_store(&account->stack_in_use, false);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER || (signal == GCT_CPU_FIRST_SIGNAL && info->si_code == POLL_IN))
        on_timer(info, context);
    else
        act_by_default(signal);
}

/* A collector must not stop a thread that is away from its stack, so other signals wait until the
 * handler has returned. Faults cannot wait, and the program's handlers still get them. */
static struct sigaction our_action(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&action.sa_mask, faults[i]);
    return action;
}

bool gct_cpu_signal_is_ours(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

static bool claim(int signal, const sigset_t *blocked)
{
    if (gct_cpu_signal_is_ours(signal))
        return true;
    struct sigaction before;
    if (sigismember(blocked, signal) || sigaction(signal, NULL, &before) != 0 ||
        before.sa_handler != SIG_DFL)
        return false;
    const struct sigaction ours = our_action();
    if (sigaction(signal, &ours, &before) != 0)
        return false;
    /* If the host installed an action between our two calls, that action is put back. */
    if (before.sa_handler != SIG_DFL)
        sigaction(signal, &before, NULL);
    return before.sa_handler == SIG_DFL;
}

int gct_cpu_signal_claim(const sigset_t *blocked)
{
    if (claim(GCT_CPU_FIRST_SIGNAL, blocked))
        return GCT_CPU_FIRST_SIGNAL;
    /* From the top, since runtimes take theirs from the bottom. */
    for (int signal = SIGRTMAX; signal >= SIGRTMIN; signal--)
        if (claim(signal, blocked))
            return signal;
    return 0;
}
