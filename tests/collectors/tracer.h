/* The parts of tracing that do not depend on the design: the roots, the fields of an object, the
 * work list, weak references, ephemerons and finalizers. */
#ifndef COLLECTORS_TRACER_H
#define COLLECTORS_TRACER_H

#include "object.h"

/* The tracer never passes the immortal object to these functions, since no slot refers to it. */
struct tracer {
    /* Marks or copies an object that has not been reached yet, and returns where it now is. */
    struct object *(*keep)(struct object *object);
    /* Returns where an object is if it has been reached, and otherwise NULL. */
    struct object *(*survivor)(struct object *object);
    /* Scans until no object is gray. */
    void (*drain)(void);
};

void begin_tracing(const struct tracer *chosen, int generation);

void trace_roots(void);
void scan_object(struct object *object);
/* Traces one field of an object that is not being scanned. */
void trace_lone_field(struct object *holder, struct slot *slot);

/* Drains the work, settles the ephemerons and finalizers, and clears the weak references. */
void finish_tracing(void);

/* Points a slot at the new address of its object, and logs that. */
void update_slot(struct object *holder, struct slot *slot, struct object *destination);
/* The same for a weak root or for an object's `weak`. A NULL `destination` clears it. */
void update_weak(struct object *holder, struct slot *link, struct object *destination);

/* The work list of the collectors that mark. */
void push_gray(struct object *object);
/* Scans up to `budget` objects, and returns whether the list is empty. */
bool scan_some_gray(size_t budget);
void scan_all_gray(void);

#endif
