/* Keeps an alternate signal stack for each thread; see signal_stack.h. */
#include "signal_stack.h"

#include "libgc.h"

#include <gctrail/record.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The stack's size, in addition to what the kernel needs. The sampler's handler takes little, but a
 * handler that the program installs later may run on this stack too. */
#define HANDLER_BYTES 65536U

static bool is_wanted;
static pthread_key_t mapping_key; /* the thread's mapping: a guard page, then the stack */
static size_t guard_bytes;

static size_t stack_bytes(void)
{
    return (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_BYTES;
}

/* libgc crashes if it stops a thread that is running on an alternate stack. The sampler's handler
 * is safe, because it blocks libgc's stop signal. But one of the program's handlers may have
 * SA_ONSTACK without blocking that signal, which is harmless only while there is no alternate
 * stack. */
static bool could_be_stopped_there(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (sigaction(signal, NULL, &action) == 0 && action.sa_flags & SA_ONSTACK &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
            !sigismember(&action.sa_mask, LIBGC(get_suspend_signal)()))
            return true;
    }
    return false;
}

static void take_stack(void *mapping)
{
    /* Do nothing after the recording has ended, which may be because the program forbids these
     * system calls. */
    if (!gct_wants(GCT_LEVEL_GC))
        return;
    stack_t current;
    sigaltstack(NULL, &current);
    bool is_installed = current.ss_sp == (char *)mapping + guard_bytes;
    /* The kernel refuses to disable the stack while a handler is running on it. */
    if (!is_installed || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        munmap(mapping, guard_bytes + stack_bytes());
}

static void give_stack(void)
{
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return;
    char *mapping = mmap(NULL, guard_bytes + stack_bytes(), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return;
    if (mprotect(mapping, guard_bytes, PROT_NONE) != 0 ||
        sigaltstack(&(stack_t){.ss_sp = mapping + guard_bytes, .ss_size = stack_bytes()}, NULL) !=
            0 ||
        pthread_setspecific(mapping_key, mapping) != 0)
        take_stack(mapping);
}

void gct_boehm_update_signal_stack(void)
{
    if (!is_wanted)
        return;
    int saved = errno;
    void *mapping = pthread_getspecific(mapping_key);
    bool is_safe = !could_be_stopped_there();
    if (is_safe && !mapping) {
        give_stack();
    } else if (!is_safe && mapping) {
        pthread_setspecific(mapping_key, NULL);
        take_stack(mapping);
    }
    errno = saved;
}

/* Returns false if the thread has no alternate stack, or is running on it. */
static bool find_idle_stack(stack_t *stack)
{
    return sigaltstack(NULL, stack) == 0 && !(stack->ss_flags & (SS_DISABLE | SS_ONSTACK));
}

/* The new memory is never unmapped. */
static void install_in_new_memory(stack_t stack)
{
    stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack.ss_sp != MAP_FAILED)
        sigaltstack(&stack, NULL);
}

void gct_boehm_replace_signal_stack(void)
{
    stack_t stack;
    int saved = errno;
    if (is_wanted && find_idle_stack(&stack))
        install_in_new_memory(stack);
    errno = saved;
}

void gct_boehm_enlarge_signal_stack(void)
{
    stack_t stack;
    int saved = errno;
    if (find_idle_stack(&stack) && stack.ss_size < stack_bytes()) {
        stack.ss_size = stack_bytes();
        install_in_new_memory(stack);
    }
    errno = saved;
}

void gct_boehm_use_signal_stacks(void)
{
    guard_bytes = (size_t)getpagesize();
    is_wanted = pthread_key_create(&mapping_key, take_stack) == 0;
    gct_boehm_update_signal_stack();
}
