/* The futex system call, with which a thread sleeps until another changes a word. These functions
 * keep errno and take no lock, so they may run in a signal handler or with the world stopped. */
#ifndef GCT_CONTROL_FUTEX_H
#define GCT_CONTROL_FUTEX_H

#include "base/units.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GCT_FOREVER UINT64_MAX

static inline void gct_futex_call(_Atomic uint32_t *word, int operation, uint32_t value,
                                  uint64_t timeout_ns)
{
    int saved = errno;
    /* The system call takes two longs, whatever the size of libc's time_t. */
    long timeout[2] = {(long)(timeout_ns / GCT_NS_PER_S), (long)(timeout_ns % GCT_NS_PER_S)};
    syscall(SYS_futex, word, operation, value, timeout_ns == GCT_FOREVER ? NULL : timeout);
    errno = saved;
}

/* Sleeps while a word that several processes share has the value `seen`. It may return early. */
static inline void gct_shared_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
    gct_futex_call(word, FUTEX_WAIT, seen, timeout_ns);
}

static inline void gct_shared_futex_wake_all(_Atomic uint32_t *word)
{
    gct_futex_call(word, FUTEX_WAKE, INT_MAX, GCT_FOREVER);
}

#endif
