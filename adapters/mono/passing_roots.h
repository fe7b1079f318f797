/* The ranges of roots that come and go with threads, contexts and generated assemblies.
 *
 * A size limit never removes a `root_register`, so under a limit these would make the trace grow
 * for as long as threads start. They are kept here instead, and each snapshot repeats the live ones
 * in events that the limit does remove. No function takes a lock, since a snapshot reads the ranges
 * with the world stopped. */
#ifndef GCT_MONO_PASSING_ROOTS_H
#define GCT_MONO_PASSING_ROOTS_H

#include <stdbool.h>
#include <stdint.h>

/* `name` must last as long as the range, as Mono's own do. Returns false if there is no memory. */
bool gct_mono_add_passing_range(const void *start, uint64_t size, uint64_t source, const void *key,
                                const char *name);

/* Returns false if no such range begins at `start`. */
bool gct_mono_remove_passing_range(const void *start);

/* The collector calls the first when a snapshot has begun, and the second when it has ended. */
void gct_mono_announce_passing_ranges(void);
void gct_mono_withdraw_passing_ranges(void);

#endif
