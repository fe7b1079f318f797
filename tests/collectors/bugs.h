/* The seeded bugs. A run has at most one, and it strikes one object, at a chosen opportunity, so
 * that whatever goes wrong has a single known cause. */
#ifndef COLLECTORS_BUGS_H
#define COLLECTORS_BUGS_H

#include "object.h"

struct strike {
    const struct object *object; /* it is NULL until the bug has struck */
    const struct object *holder;
    const struct slot *slot;
    const struct object *referents[MAX_FIELDS]; /* if the bug struck a whole holder */
    uint32_t holder_serial;         /* 0 for a root; unlike the address, it lasts through a move */
    unsigned completed_collections; /* at that moment */
};

extern struct strike strike;

/* The bug will let `opportunities` pass, and strike at the next. */
void plant_bug(const char *name, unsigned opportunities);

/* Each of these is an opportunity for the bug with this name. The caller makes the mistake if it
 * returns true. */
bool strikes(const char *name, const struct object *object);
bool strikes_holder(const char *name, struct object *holder);
bool strikes_slot(const char *name, const struct object *holder, const struct slot *slot,
                  const struct object *value);

#endif
