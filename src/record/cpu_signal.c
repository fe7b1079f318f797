#include "record/cpu_signal.h"

#include "record/thread.h"

#include <errno.h>
#include <ucontext.h>

/* Few programs use it, and by default it is ignored: so a host that resets all its handlers, as
 * daemons do, comes to no harm. It would die of SIGPROF or a real-time signal. */
#define FIRST_CHOICE SIGURG

static gct_frame_walker *_Atomic frame_walker;

void gct_set_frame_walker(gct_frame_walker *walker)
{
    atomic_store(&frame_walker, walker);
}

static uint64_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
    return (uint32_t)context->uc_mcontext.gregs[REG_EIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#elif defined(__arm__)
    return context->uc_mcontext.arm_pc;
#else
    (void)context;
    return 0;
#endif
}

static struct gct_u64_list list_of(const uint64_t *items, size_t count)
{
    return (struct gct_u64_list){items, count < GCT_MAX_FRAMES ? count : GCT_MAX_FRAMES};
}

static void take_sample(struct gct_recorder *recorder, void *context, uint64_t periods)
{
    struct gct_frames frames;
    frames.addresses[0] = interrupted_address(context);
    frames.address_count = 1;
    frames.method_count = 0;
    gct_frame_walker *walker = atomic_load(&frame_walker);
    if (walker)
        walker(context, &frames);
    const struct gct_u64_list addresses = list_of(frames.addresses, frames.address_count);
    const struct gct_u64_list methods = list_of(frames.methods, frames.method_count);

    /* Without its module, an address could be taken for one in the module that was there before. */
    bool placed = true;
    for (size_t i = 0; placed && i < addresses.count; i++)
        placed = gct_log_module_at(&recorder->session.modules, (uintptr_t)addresses.items[i]);
    uint64_t copies =
        periods <= gct_most_periods_per_signal(recorder->settings.cpu_hz) ? periods : 1;
    if (!placed)
        copies = 0;
    for (uint64_t i = 0; i < copies; i++)
        gct_signal_cpu_sample(&addresses, &methods);
    if (copies < periods)
        gct_count_drops(recorder, NULL, GCT_FAMILY_CPU, periods - copies);
}

/* Someone else sent it, and expects what would happen without our handler. */
static void act_by_default(int signal)
{
    if (signal == FIRST_CHOICE)
        return;
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(signal);
}

static void on_timer(const siginfo_t *info, void *context)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    struct gct_cpu_account *account = info->si_value.sival_ptr;
    /* It may be left over from an earlier recording. */
    if ((uintptr_t)account - (uintptr_t)recorder->cpu_accounts >= sizeof recorder->cpu_accounts)
        return;
    uint64_t expired = 1 + (uint64_t)info->si_overrun;
    uint64_t periods =
        gct_cpu_account_settle(account, atomic_fetch_add(&account->signalled, expired) + expired);
    if (periods > 0 && gct_wants(GCT_LEVEL_GC))
        take_sample(recorder, context, periods);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    int saved = errno;
    if (info->si_code == SI_TIMER)
        on_timer(info, context);
    else
        act_by_default(signal);
    errno = saved;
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
    /* No mask: a collector must be able to stop a thread that is being sampled. */
    const struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(signal, &ours, &before) != 0)
        return false;
    /* The host came in between. */
    if (before.sa_handler != SIG_DFL)
        sigaction(signal, &before, NULL);
    return before.sa_handler == SIG_DFL;
}

int gct_cpu_signal_claim(const sigset_t *blocked)
{
    if (claim(FIRST_CHOICE, blocked))
        return FIRST_CHOICE;
    /* From the top, since runtimes take theirs from the bottom. */
    for (int signal = SIGRTMAX; signal >= SIGRTMIN; signal--)
        if (claim(signal, blocked))
            return signal;
    return 0;
}
