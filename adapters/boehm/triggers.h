/* Finds out why the calling thread is collecting, from its native stack.
 *
 * libgc does not say why it collects, but it always does so inside a call from the program. That
 * call is the trigger. Some triggers keep a frame of an exported function on the stack, by which
 * they are known however the program reached them. Others end in a jump to a private function, or
 * differ only in an argument. The adapter makes those calls from a marker, which is a function
 * whose code is in the section for one cause.
 *
 * A flag for "inside a request" would be simpler. But it would also cover what finalizers allocate,
 * and it would stay set if an exception left the call. */
#ifndef GCT_BOEHM_TRIGGERS_H
#define GCT_BOEHM_TRIGGERS_H

#include "libgc.h"

#include <gctrail/pause.h>
#include <gctrail/record.h>

/* `cause` is large_objects, requests or mode_changes. */
#define GCT_BOEHM_MARKER(cause) __attribute__((noinline, section("gct_" #cause)))

/* A marker calls this after libgc, so that the compiler cannot turn that call into a jump. */
static inline __attribute__((always_inline)) void gct_boehm_keep_frame(void)
{
    __asm__ volatile("" ::: "memory");
}

struct gct_boehm_trigger {
    enum gct_pause_cause cause;
    /* An address in each of the program's native calls, innermost first. There are none if the
     * program did not trigger the collection. */
    uint64_t calls[GCT_MAX_FRAMES];
    size_t count;
};

void gct_boehm_watch_triggers(gct_boehm_function *targets);

/* Call this from one of libgc's callbacks, under its lock. It takes no other lock and does not call
 * malloc. The caches of address_cache.h must exist. */
void gct_boehm_find_trigger(struct gct_boehm_trigger *trigger);

#endif
