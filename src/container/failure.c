/* The recorder and the reader describe a failed recording in the same words. */
#include "container/failure.h"

#include <stddef.h>

const char *gct_failure_text(int reason)
{
    switch (reason) {
    case GCT_ADDRESS_SPACE_SHORT:
        return "the process is too close to its limit on address space (ulimit -v or -d)";
    case GCT_NO_THREAD:
        return "the recorder cannot start its thread; the process is at its limit on threads "
               "(ulimit -u), has entered a PID namespace, or is not allowed any";
    case GCT_SYSTEM_CALLS_FILTERED:
        return "the process restricts its system calls with seccomp, and the recorder's could get "
               "it killed";
    case GCT_CANNOT_MAP:
        return "its file system cannot map files into memory; record to another one";
    case GCT_TRUNCATED:
        return "another program truncated it";
    case GCT_RINGS_FAILED:
        return "its file system is full or has failed";
    case GCT_RINGS_OVERWRITTEN:
        return "the program overwrote the recorder's memory";
    default:
        return NULL;
    }
}
