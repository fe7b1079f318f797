/* Lets native code wait without holding up a collection. Under cooperative and hybrid suspend, Mono
 * stops the world by waiting for each thread to reach a safepoint, unless the thread has declared
 * that it is not touching the heap. */
#ifndef GCT_MONO_THREAD_STATE_H
#define GCT_MONO_THREAD_STATE_H

/* Mono exports these, but declares them in headers that it does not install. */
void *mono_threads_enter_gc_unsafe_region(void **stack_mark);
void mono_threads_exit_gc_unsafe_region(void *cookie, void **stack_mark);
void *mono_threads_enter_gc_safe_region(void **stack_mark);
void mono_threads_exit_gc_safe_region(void *cookie, void **stack_mark);
void mono_thread_info_detach(void);

/* Mono copies the stack below a `stack_mark`, which must not have a sanitizer's guards in it. */
#define GCT_MONO_HAS_STACK_MARK __attribute__((no_sanitize_address))

/* Calls `wait`, which must not call Mono. The calling thread must be attached to Mono. */
GCT_MONO_HAS_STACK_MARK static inline void gct_mono_wait_safely(void (*wait)(void))
{
    /* Mono aborts if a thread that is already safe declares it again, so we first undo that. */
    void *outer_mark = 0;
    void *inner_mark = 0;
    void *outer = mono_threads_enter_gc_unsafe_region(&outer_mark);
    void *inner = mono_threads_enter_gc_safe_region(&inner_mark);
    wait();
    mono_threads_exit_gc_safe_region(inner, &inner_mark);
    mono_threads_exit_gc_unsafe_region(outer, &outer_mark);
}

#endif
