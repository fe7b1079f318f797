/* What the incremental and the snapshot collectors share: marks, a lazy sweep of the malloc heap,
 * and a table of interned strings.
 *
 * An object is marked if its `mark` is the number of the present cycle, so a new cycle makes every
 * object white at once. A marked object is gray until it has been scanned, and then black. */
#ifndef COLLECTORS_MARK_SWEEP_H
#define COLLECTORS_MARK_SWEEP_H

#include "object.h"

enum phase { IDLE, MARKING, SWEEPING };

extern enum phase phase;

bool is_marked(const struct object *object);
/* Makes a white object gray. */
void shade(struct object *object);

/* `is_black` is the colour that the object gets if marking is under way. */
struct object *allocate_coloured(enum kind kind, size_t length, bool is_black);
/* Returns NULL if there is no such string. */
struct object *find_string(unsigned number);
struct object *add_string(unsigned number, struct object *string);

bool is_time_to_collect(void);
void begin_marking(void);
void abort_marking(void);
void finish_marking(void);
void sweep_step(void);
void finish_sweep(void);
bool awaits_sweep(const struct object *object);

#endif
