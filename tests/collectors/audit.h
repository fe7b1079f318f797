/* Finds what a bug has damaged, from the serial numbers that the program keeps beside its
 * references. It uses neither the recorder nor the trace, so it is the tests' ground truth. */
#ifndef COLLECTORS_AUDIT_H
#define COLLECTORS_AUDIT_H

#include "collector.h"

/* A reference that the program can reach, and which no longer leads to its object. */
struct damage {
    const struct object *holder; /* NULL for a root */
    const struct slot *slot;
    /* "freed", "moved", "dead" if it awaits the sweep, or "reused" if another object is there. */
    const char *state;
};

struct audit {
    struct damage damage[MAX_OBJECTS];
    size_t count;
};

/* The result is valid until the next call. */
const struct audit *audit_heap(const struct collector *collector);

#endif
