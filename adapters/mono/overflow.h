/* Keeps a stack overflow catchable while we are recording.
 *
 * Mono protects a guard zone at the end of each thread's stack. If managed code runs into it, Mono
 * throws StackOverflowException. If native code does, the process soon aborts. A callback for every
 * allocation or call adds native frames beyond every managed frame, so ours would always be the
 * first to reach the guard zone.
 *
 * Such a callback therefore begins with gct_mono_probe_stack, which reads the deepest address that
 * the callback will need. If that faults, the callback has done nothing yet. So our SIGSEGV handler
 * can drop the native frames, and pass the fault to Mono's handler as if it had happened in the
 * managed caller. Other callbacks check gct_mono_stack_has_room before they walk the stack or name
 * a method. */
#ifndef GCT_MONO_OVERFLOW_H
#define GCT_MONO_OVERFLOW_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* The events that managed code raises directly. Leaving a call needs no probe, because it takes no
 * more stack than entering did. */
enum gct_mono_hook {
    GCT_MONO_HOOK_ALLOCATION,
    GCT_MONO_HOOK_CALL,
    GCT_MONO_HOOK_CLAUSE,
    GCT_MONO_HOOKS
};

/* Addresses within the two functions that lie between managed code and the probe. They are NULL
 * until the event has been raised. */
struct gct_mono_hook_code {
    void *_Atomic raiser; /* Mono's function that calls the callback */
    void *_Atomic callback;
};

#pragma GCC visibility push(hidden)
extern struct gct_mono_hook_code gct_mono_hooks[GCT_MONO_HOOKS];
void gct_mono_note_hook(enum gct_mono_hook hook, void *raiser);
void gct_mono_touch_stack(void);
#pragma GCC visibility pop

/* Only the callback itself may call this, and it must do so before it changes anything. */
static inline __attribute__((always_inline)) void gct_mono_probe_stack(enum gct_mono_hook hook)
{
    /* Relaxed order is enough, because the first event comes long before any stack is nearly
     * full. */
    if (!atomic_load_explicit(&gct_mono_hooks[hook].raiser, memory_order_relaxed))
        gct_mono_note_hook(hook, __builtin_return_address(0));
    gct_mono_touch_stack();
}

/* Call this on each thread before it runs managed code. */
void gct_mono_note_stack_end(void);

/* Whether the calling thread has enough stack left to walk it and to name methods. */
bool gct_mono_stack_has_room(void);

/* Whether it has that, and this many bytes more. */
bool gct_mono_stack_has_spare_room(size_t bytes);

/* Call this after recording a throw. If that was for an overflow, Mono is about to protect the
 * guard zone again. */
void gct_mono_note_guard_closing(void);

/* Call this once Mono has installed its signal handlers. */
void gct_mono_watch_overflows(void);

#endif
