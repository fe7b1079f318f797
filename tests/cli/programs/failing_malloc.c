/* A library to preload. It makes allocation number $FAIL_AT fail, counting from 1. Without that
 * variable it prints the number of allocations as the last line of standard error. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long allocations;

static bool must_fail(void)
{
    long number = ++allocations;
    const char *wanted = getenv("FAIL_AT");
    if (!wanted || number != strtol(wanted, NULL, 10))
        return false;
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

void *malloc(size_t size)
{
    static void *(*next)(size_t);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "malloc");
    return size > 0 && must_fail() ? NULL : next(size);
}

void *realloc(void *memory, size_t size)
{
    static void *(*next)(void *, size_t);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "realloc");
    return size > 0 && must_fail() ? NULL : next(memory, size);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

__attribute__((destructor)) static void print_count(void)
{
    if (!getenv("FAIL_AT"))
        fprintf(stderr, "%ld\n", (long)allocations);
}
