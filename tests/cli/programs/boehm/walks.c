/* Compares the adapter's unwinder with the C library's backtrace, which uses the compiler's
 * unwinder. This program is linked with our unwinder's sources. A timer interrupts varied work at
 * any instruction, and there both the walk for CPU samples and the walk for allocations must find
 * the same frames as backtrace. */
#include "../../../../adapters/boehm/address_cache.h"
#include "../../../../adapters/boehm/linked_allocators.h"
#include "../../../../adapters/boehm/unwinding.h"

#include <gctrail/record.h>

#include <alloca.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { SAMPLES = 2000, INTERVAL_US = 200, FRAMES = 32 };

/* Some of glibc's assembly for i386 has no table, or a wrong one that crashes backtrace. */
#if defined(__i386__)
#define USES_LIBC 0
#else
#define USES_LIBC 1
#endif

static volatile int alarms;
static volatile int samples;
static volatile int deep_samples;
static volatile int mismatches;
static volatile bool is_working;
static void *volatile kept;

/* This program has no libgc. */
void gct_boehm_note_sampled_function(uintptr_t function, struct gct_frames *frames)
{
    (void)function, (void)frames;
}

/* Our walker gives an address inside each call instruction, while backtrace gives the return
 * address, so the two may differ by one. */
static void compare(const uint64_t *found, size_t count, void *const *expected, size_t wanted)
{
    bool is_same = count == wanted;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = (uintptr_t)expected[i] - found[i] <= 1;
    mismatches += !is_same;
}

static __attribute__((noinline)) void check_allocation_walk(void)
{
    void *expected[1 + FRAMES];
    int count = backtrace(expected, 1 + FRAMES);
    uint64_t calls[FRAMES];
    size_t found = gct_boehm_unwind((uintptr_t)__builtin_return_address(0), calls, FRAMES);
    compare(calls, found, expected + 1, (size_t)count - 1);
}

static void on_timer(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    alarms++;
    if (!USES_LIBC && !is_working)
        return;
    /* The first two frames are this handler and the signal trampoline. */
    void *expected[2 + GCT_MAX_FRAMES];
    int count = backtrace(expected, 2 + GCT_MAX_FRAMES);
    struct gct_frames frames = {.address_count = 1, .addresses = {(uintptr_t)expected[2]}};
    gct_boehm_unwind_sample(context, &frames);
    compare(frames.addresses, frames.address_count, expected + 2, (size_t)count - 2);
#if !defined(__aarch64__) /* AArch64's signal frames have no unwind table */
    check_allocation_walk();
#endif
    deep_samples += count > 10;
    samples++;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static __attribute__((noinline)) void work(int depth)
{
    _Alignas(64) char texts[8][32];
    kept = alloca((size_t)depth + 1);
    kept = texts;
    for (int i = 0; USES_LIBC && i < 8; i++)
        snprintf(texts[i], sizeof texts[i], "%g", rand() / 7.0);
    if (USES_LIBC)
        qsort(texts, 8, sizeof *texts, compare_texts);
    if (depth > 0)
        work(depth - 1);
    kept = NULL;
}

static __attribute__((noinline)) void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        check_allocation_walk();
    kept = NULL;
}

int main(void)
{
    gct_caches_create();
    descend(1000);
    gct_boehm_look_up_own_stack();
    for (int depth = 0; depth < 50; depth++)
        descend(depth);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
    /* A one-shot timer lets the work make progress between signals, even on a slow machine. */
    while (samples < SAMPLES) {
        int before = alarms;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1 + rand() % INTERVAL_US}},
                  NULL);
        is_working = true;
        while (alarms == before)
            work(10);
        is_working = false;
    }
    printf("%d mismatches\n", mismatches);
    return deep_samples == 0;
}
