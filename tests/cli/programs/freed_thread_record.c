/* A library to preload into Mono, which makes a rare race certain. An ending thread frees Mono's
 * record of it, and clears the pointer to the record a moment later. This library stretches that
 * moment until CPU samples fall into it, and makes any read of the freed record a crash. */
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* The delay is long enough for several samples, even if the kernel's timers tick only every 10
 * ms. */
#define LINGER_NS 50000000L

__attribute__((weak)) void *mono_thread_info_current_unchecked(void);
void *real_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");
void real_free(void *ptr) __asm__("__libc_free");

static long thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

__attribute__((noinline)) static void linger_after_free(void)
{
    for (long start = thread_cpu_ns(); thread_cpu_ns() - start < LINGER_NS;)
        for (volatile int spin = 0; spin < 100000; spin++)
            continue;
}

/* A new thread allocates its record before it has one. Every block allocated at such a time gets
 * its own pages, so that it can be made unreadable when it is freed. */
void *calloc(size_t nmemb, size_t size)
{
    if (gettid() == getpid() || mono_thread_info_current_unchecked())
        return real_calloc(nmemb, size);
    return memset(pvalloc(nmemb * size), 0, nmemb * size);
}

void free(void *ptr)
{
    if (!ptr || gettid() == getpid() || ptr != mono_thread_info_current_unchecked()) {
        real_free(ptr);
        return;
    }
    size_t page = (size_t)getpagesize();
    if (mprotect(ptr, malloc_usable_size(ptr) / page * page, PROT_NONE) == 0)
        linger_after_free();
}
