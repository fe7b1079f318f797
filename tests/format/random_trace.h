/* Records a trace of random events. It has every built-in kind, a variant of each kind that has
 * extra fields, and declared kinds. */
#ifndef GCT_TESTS_FORMAT_RANDOM_TRACE_H
#define GCT_TESTS_FORMAT_RANDOM_TRACE_H

#include "outcome.h"

#define RANDOM_TRACE_THREADS 3

/* Each thread in turn emits `events` events, in runs of up to `longest_run` of one kind. Returns an
 * array of struct kept with what a reader should find, apart from entries and times. */
GArray *record_random_trace(const char *path, GRand *random, size_t events, size_t longest_run);

/* Returns the match rules of a kind in such a trace, as text. */
const char *random_trace_rules(unsigned kind);

#endif
