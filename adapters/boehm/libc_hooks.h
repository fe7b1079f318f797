/* Hooks for the calls of the C library that affect the adapter or the recorder. The preloaded stubs
 * define those functions, and call these hooks once the adapter is loaded. `next` is the definition
 * that the program would have called without the stubs. */
#ifndef GCT_BOEHM_LIBC_HOOKS_H
#define GCT_BOEHM_LIBC_HOOKS_H

#include "functions.h"

struct sigaction;

struct gct_boehm_libc_hooks {
    int (*dlclose)(int (*next)(void *), void *handle);
    int (*unshare)(int (*next)(int), int flags);
    int (*setns)(int (*next)(int, int), int fd, int type);

    /* These two are called before the program's own call, which then goes ahead unchanged. */
    void (*before_dropping_privileges)(void);
    void (*before_filtering_system_calls)(void);

    /* This is called after sigaction or signal has succeeded, and may change the old action. */
    void (*after_signal_action)(int number, struct sigaction *old);
};

#define GCT_BOEHM_LIBC_HOOKS "gct_boehm_libc_hooks"
extern GCT_BOEHM_EXPORT const struct gct_boehm_libc_hooks gct_boehm_libc_hooks;

#endif
