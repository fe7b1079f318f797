/* Emits `teardown` as early in `exit` as it can.
 *
 * An exit handler of ours runs after those that the program registers later, such as the
 * destructors of its static objects, which may drop its data and collect. But `exit` first runs the
 * destructors of the calling thread's thread-local objects. So the main thread gets one of those,
 * and the exit handler serves the other threads. */
#include "teardown.h"

#include "signal_stack.h"
#include "state.h"

#include <gctrail/record.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc exports this for the C++ library, and declares it in no header. `module` is any address in
 * the destructor's module. */
int add_thread_destructor(void (*destructor)(void *), void *argument,
                          void *module) __asm__("__cxa_thread_atexit_impl");

static atomic_flag has_begun = ATOMIC_FLAG_INIT;

static void at_exit(void)
{
    gct_boehm_is_exiting = true;
    /* Do not start a trace just for this event in a forked child that has recorded nothing. */
    if (gct_wants(GCT_LEVEL_GC) && gct_output_path() && !atomic_flag_test_and_set(&has_begun)) {
        gct_emit_teardown();
        gct_boehm_replace_signal_stack();
    }
}

static void at_end_of_main_thread(void *unused)
{
    (void)unused;
    at_exit();
}

/* glibc keeps a thread's destructors in memory from calloc, to which only thread-local storage
 * points. If the program's calloc were built on libgc, that memory would be collected. */
static bool has_plain_calloc(void)
{
    struct dl_find_object allocator;
    struct dl_find_object libc;
    return _dl_find_object((void *)(uintptr_t)calloc, &allocator) == 0 &&
           _dl_find_object((void *)(uintptr_t)add_thread_destructor, &libc) == 0 &&
           allocator.dlfo_link_map == libc.dlfo_link_map;
}

void gct_boehm_watch_teardown(void)
{
    (void)atexit(at_exit);
    /* Any other thread runs its destructors when it ends, while the program goes on. */
    if (gettid() == getpid() && has_plain_calloc())
        (void)add_thread_destructor(at_end_of_main_thread, NULL, &has_begun);
}
