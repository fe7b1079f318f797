/* The workload's objects, called values, which can detect that the collector has damaged them. Each
 * holds a random stamp, bytes that are derived from the stamp, and the sum of the stamps of the
 * values that it refers to. */
#ifndef EXAMPLE_VALUES_H
#define EXAMPLE_VALUES_H

#include "gc.h"

#include <stdbool.h>

enum value_type { STRING, CELL, TREE, ARRAY, BUFFER, VALUE_TYPES };
extern const struct gc_type value_types[VALUE_TYPES];

/* The state that one thread needs to make values. */
struct maker {
    struct gc_thread *thread;
    uint64_t random;
    uint64_t made[VALUE_TYPES];
};

uint64_t random_bits(struct maker *maker);
size_t random_below(struct maker *maker, size_t limit);

/* Returns a number from 1 to 2^bits. Each power of two is equally likely as its bound, so most
 * results are small and a few are huge. */
size_t random_size(struct maker *maker, unsigned bits);

struct gc_object *value_new(struct maker *maker, enum value_type type, size_t slots, size_t bytes);

/* Returns a string, list, tree or array of random shape. */
struct gc_object *value_random(struct maker *maker);

void value_store(struct gc_object *holder, size_t index, struct gc_object *value);

/* Copies every reference of `source` into `holder`, which must be new and have at least as many
 * slots. */
void value_copy_slots(struct gc_object *holder, struct gc_object *source);

uint64_t value_stamp(struct gc_object *value);

/* Both functions end the program if the check fails. value_verify checks every value that can be
 * reached from `value`. */
void value_verify(struct gc_object *value);
void expect_intact(bool intact, const struct gc_object *value);

#endif
