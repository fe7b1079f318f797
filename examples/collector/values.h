/* The workload's objects, which can tell when the collector has damaged them. Each has a random
 * stamp, bytes that follow from the stamp, and the sum of the stamps that it refers to. */
#ifndef EXAMPLE_VALUES_H
#define EXAMPLE_VALUES_H

#include "gc.h"

#include <stdbool.h>

enum value_type { STRING, CELL, TREE, ARRAY, BUFFER, VALUE_TYPES };
extern const struct gc_type value_types[VALUE_TYPES];

/* One thread's means of making values. */
struct maker {
    struct gc_thread *thread;
    uint64_t random;
    uint64_t made[VALUE_TYPES];
};

uint64_t random_bits(struct maker *maker);
size_t random_below(struct maker *maker, size_t limit);

/* From 1 to 2^bits, with each power of two as likely as the next: most are small, a few huge. */
size_t random_size(struct maker *maker, unsigned bits);

struct gc_object *value_new(struct maker *maker, enum value_type type, size_t slots, size_t bytes);

/* A string, list, tree or array, of random shape. */
struct gc_object *value_random(struct maker *maker);

void value_store(struct gc_object *holder, size_t index, struct gc_object *value);

/* Copies every reference of `source` into a new, longer object. */
void value_copy_slots(struct gc_object *holder, struct gc_object *source);

uint64_t value_stamp(struct gc_object *value);

/* Both end the program if the check fails. The first covers all that `value` reaches. */
void value_verify(struct gc_object *value);
void expect_intact(bool intact, const struct gc_object *value);

#endif
