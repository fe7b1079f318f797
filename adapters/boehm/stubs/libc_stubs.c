/* Stubs for the C library functions that libc_hooks.h describes. In a process without the adapter
 * they only pass the call on. A program that links the libgc stubs statically uses these too, since
 * it is recorded only if this library is preloaded. */
#include "next_symbol.h"
#include "preload.h"

#include <dlfcn.h>
#include <grp.h>
#include <link.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak dl_iterate_phdr

/* The functions that give up privileges, with their parameters and arguments. */
#define PRIVILEGE_CALLS(F)                                                             \
    F(chroot, (const char *path), (path))                                              \
    F(initgroups, (const char *user, gid_t group), (user, group))                      \
    F(setegid, (gid_t id), (id))                                                       \
    F(seteuid, (uid_t id), (id))                                                       \
    F(setgid, (gid_t id), (id))                                                        \
    F(setgroups, (size_t count, const gid_t *groups), (count, groups))                 \
    F(setregid, (gid_t real, gid_t effective), (real, effective))                      \
    F(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved)) \
    F(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved)) \
    F(setreuid, (uid_t real, uid_t effective), (real, effective))                      \
    F(setuid, (uid_t id), (id))

#define AS_INDEX(name, parameters, arguments) NEXT_##name,
#define AS_NAME(name, parameters, arguments) #name,

enum next {
    NEXT_DLCLOSE,
    NEXT_UNSHARE,
    NEXT_SETNS,
    NEXT_SYSCALL,
    NEXT_PRCTL,
    NEXT_SIGACTION,
    NEXT_SIGNAL,
    NEXT_SYSV_SIGNAL,
    PRIVILEGE_CALLS(AS_INDEX) NEXT_COUNT
};

static const char *const names[NEXT_COUNT] = {"dlclose", "unshare",       "setns",
                                              "syscall", "prctl",         "sigaction",
                                              "signal",  "__sysv_signal", PRIVILEGE_CALLS(AS_NAME)};
static _Atomic gct_boehm_function nexts[NEXT_COUNT];

/* Looks everything up at the start, because a look-up takes the dynamic linker's lock, which may
 * never be released in a forked child. */
__attribute__((constructor)) static void find_nexts(void)
{
    for (size_t i = 0; dl_iterate_phdr && i < NEXT_COUNT; i++)
        nexts[i] = gct_boehm_find_next(names[i]);
}

/* For a call from a library whose constructor runs before ours, or to an old glibc's libdl, which
 * may be loaded later. */
static __attribute__((noinline, cold)) gct_boehm_function find_late(enum next index)
{
    nexts[index] = gct_boehm_find_next(names[index]);
    if (!nexts[index])
        gct_boehm_exit_undefined_symbol(names[index]);
    return nexts[index];
}

static gct_boehm_function next_of(enum next index)
{
    gct_boehm_function next = nexts[index];
    return next ? next : find_late(index);
}

#define NEXT(name, index) ((__typeof__(&(name)))next_of(index))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

GCT_BOEHM_EXPORT int dlclose(void *handle)
{
    const struct gct_boehm_libc_hooks *hooks = gct_boehm_hooks;
    if (hooks)
        return hooks->dlclose(NEXT(dlclose, NEXT_DLCLOSE), handle);
    int result = NEXT(dlclose, NEXT_DLCLOSE)(handle);
    gct_boehm_unbind_unloaded();
    return result;
}

GCT_BOEHM_EXPORT int unshare(int flags)
{
    const struct gct_boehm_libc_hooks *hooks = gct_boehm_hooks;
    __typeof__(&unshare) next = NEXT(unshare, NEXT_UNSHARE);
    return hooks ? hooks->unshare(next, flags) : next(flags);
}

GCT_BOEHM_EXPORT int setns(int fd, int type)
{
    const struct gct_boehm_libc_hooks *hooks = gct_boehm_hooks;
    __typeof__(&setns) next = NEXT(setns, NEXT_SETNS);
    return hooks ? hooks->setns(next, fd, type) : next(fd, type);
}

GCT_BOEHM_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    int result = NEXT(sigaction, NEXT_SIGACTION)(number, action, old);
    if (result == 0 && gct_boehm_hooks)
        gct_boehm_hooks->after_signal_action(number, old);
    return result;
}

static sighandler_t after_signal(int number, sighandler_t handler)
{
    struct sigaction old = {.sa_handler = handler};
    if (handler != SIG_ERR && gct_boehm_hooks)
        gct_boehm_hooks->after_signal_action(number, &old);
    return old.sa_handler;
}

GCT_BOEHM_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(signal, NEXT_SIGNAL)(number, handler));
}

/* This is what `signal` means in a program that is compiled as strict ISO C. */
GCT_BOEHM_EXPORT sighandler_t gct_boehm_sysv_signal(int number,
                                                    sighandler_t handler) __asm__("__sysv_signal");

sighandler_t gct_boehm_sysv_signal(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(signal, NEXT_SYSV_SIGNAL)(number, handler));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define AS_STUB(name, parameters, arguments)               \
    GCT_BOEHM_EXPORT int name parameters                   \
    {                                                      \
        if (gct_boehm_hooks)                               \
            gct_boehm_hooks->before_dropping_privileges(); \
        return NEXT(name, NEXT_##name) arguments;          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
PRIVILEGE_CALLS(AS_STUB)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* These two tell a real filter from a test for seccomp support. Libraries make such tests with
 * calls that must fail, for example with a NULL filter. */
static bool prctl_installs_filter(long option, long mode, long filter)
{
    return (int)option == PR_SET_SECCOMP &&
           ((int)mode == SECCOMP_MODE_STRICT || ((int)mode == SECCOMP_MODE_FILTER && filter != 0));
}

static bool seccomp_installs_filter(long operation, long flags, long filter)
{
    return ((int)operation == SECCOMP_SET_MODE_STRICT && (int)flags == 0) ||
           ((int)operation == SECCOMP_SET_MODE_FILTER && filter != 0);
}

/* This is `prctl`, declared with all the arguments that libc's own definition reads. */
GCT_BOEHM_EXPORT int gct_boehm_prctl(int option, long a, long b, long c, long d) __asm__("prctl");

int gct_boehm_prctl(int option, long a, long b, long c, long d)
{
    if (prctl_installs_filter(option, a, b))
        gct_boehm_before_filter();
    /* This must not become a tail call, for the reason given at `syscall` below. */
    volatile int result = NEXT(gct_boehm_prctl, NEXT_PRCTL)(option, a, b, c, d);
    return result;
}

/* This is `syscall`, declared with all the arguments that libc's own definition reads. */
GCT_BOEHM_EXPORT long gct_boehm_syscall(long number, long a, long b, long c, long d, long e,
                                        long f) __asm__("syscall");

long gct_boehm_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (number == SYS_unshare && gct_boehm_hooks && a == (int)a)
        return gct_boehm_hooks->unshare(NEXT(unshare, NEXT_UNSHARE), (int)a);
    if (number == SYS_setns && gct_boehm_hooks)
        return gct_boehm_hooks->setns(NEXT(setns, NEXT_SETNS), (int)a, (int)b);
    if ((number == SYS_seccomp && seccomp_installs_filter(a, b, c)) ||
        (number == SYS_prctl && prctl_installs_filter(a, b, c)))
        gct_boehm_before_filter();
    /* This must not become a tail call, which would write the last arguments back to the stack
     * words that it read them from. If the caller passed fewer arguments, those words are its own
     * variables, and another thread may be changing them. */
    volatile long result = NEXT(gct_boehm_syscall, NEXT_SYSCALL)(number, a, b, c, d, e, f);
    return result;
}
