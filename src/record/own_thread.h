/* The threads that the recorder adds to the program. They are detached, since joining a thread
 * takes a lock in libc, and the world may be stopped. They block every signal but SIGBUS. */
#ifndef GCT_RECORD_OWN_THREAD_H
#define GCT_RECORD_OWN_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is a thread that was never started. */
struct gct_own_thread {
    _Atomic uint32_t id; /* the kernel's id for the thread */
    _Atomic uint32_t is_running;
    int secure_bits; /* as PR_GET_SECUREBITS gave them to the thread that started it */
    const char *name;
    void (*run)(void *argument);
    void *argument;
};

/* Starts `run` on a stack with `stack_bytes` to use. Returns 0 or an errno value. It calls
 * pthread_create, so the world must be running. */
int gct_own_thread_start(struct gct_own_thread *thread, const char *name, size_t stack_bytes,
                         void (*run)(void *argument), void *argument);

/* Returns whether the kernel may still count this thread among those of the process. */
bool gct_own_thread_is_there(const struct gct_own_thread *thread);

/* Returns whether this thread has the same capabilities as the calling one. Each thread has its
 * own, so a program that changes its capabilities does not change those of our threads. */
bool gct_own_thread_has_callers_privileges(const struct gct_own_thread *thread);

/* Waits until `run` has returned and the kernel no longer counts the thread. */
void gct_own_thread_await_end(struct gct_own_thread *thread);

#endif
