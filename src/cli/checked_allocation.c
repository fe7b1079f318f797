/* Makes every allocation in the program either succeed or end it through gct_out_of_memory.
 *
 * Each library fails in its own way: GLib raises SIGTRAP, json-c returns NULL, zstd and zlib report
 * an error that looks like damage, and libdw quietly finds no names. They all allocate through the
 * C library, so the program defines those functions itself. Each one calls the next definition,
 * which is the C library's or a preloaded allocator's, and checks the result.
 *
 * A sanitizer defines the same functions and reports a failure itself. */
#include "cli/out_of_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#endif

#ifndef IS_SANITIZED

/* The shared libraries find only the definitions that are exported. */
#define EXPORTED __attribute__((visibility("default")))

/* The definition that `function` hides. It is looked up at the first call, since libraries allocate
 * before main. */
#define NEXT(function, symbol)               \
    __extension__({                          \
        static void *_Atomic next;           \
        if (!next)                           \
            next = dlsym(RTLD_NEXT, symbol); \
        (__typeof__(&(function)))next;       \
    })

/* A request for no bytes may return NULL without having failed. */
static void *checked(void *memory, bool is_empty)
{
    if (!memory && !is_empty)
        gct_out_of_memory();
    return memory;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

EXPORTED void *malloc(size_t size)
{
    return checked(NEXT(malloc, "malloc")(size), size == 0);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return checked(NEXT(calloc, "calloc")(count, size), count == 0 || size == 0);
}

EXPORTED void *realloc(void *memory, size_t size)
{
    return checked(NEXT(realloc, "realloc")(memory, size), size == 0);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return checked(NEXT(aligned_alloc, "aligned_alloc")(alignment, size), size == 0);
}

EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign, "posix_memalign")(memory, alignment, size);
    if (error == ENOMEM)
        gct_out_of_memory();
    return error;
}

/* This one is not exported, so it checks only our own mappings. Allocators and libelf try large
 * mappings on purpose, and do without them. */
void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
    void *memory = NEXT(mmap, "mmap64")(address, length, protection, flags, fd, offset);
    if (memory == MAP_FAILED && errno == ENOMEM)
        gct_out_of_memory();
    return memory;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
