/* Transient root ranges: those that come and go with threads, contexts and generated assemblies.
 *
 * A size limit never removes a `root_register` event, so these ranges would make the trace grow for
 * as long as the program starts threads. Under a limit we keep them here instead, and each snapshot
 * logs the live ones in events that the limit does remove. No function here takes a lock, because a
 * snapshot reads the ranges with the world stopped.
 *
 * The ranges of local statics are kept here even without a limit, because only a snapshot can find
 * their further chunks; see local_statics.h. */
#ifndef GCT_MONO_TRANSIENT_ROOTS_H
#define GCT_MONO_TRANSIENT_ROOTS_H

#include <stdbool.h>
#include <stdint.h>

/* `name` must stay valid as long as the range, as Mono's own names do. Returns false if there is no
 * memory. */
bool gct_mono_add_transient_range(const void *start, uint64_t size, uint64_t source,
                                  const void *key, const char *name);

/* Returns false if no such range begins at `start`. */
bool gct_mono_remove_transient_range(const void *start);

/* Notes the name of the thread that has this handle, if its stack is a transient range. A size
 * limit may remove the name from the trace, so each snapshot repeats it. */
void gct_mono_name_transient_stack(const void *handle, const char *name);

/* The collector calls the first when a snapshot has begun, and the second when it has ended. */
void gct_mono_register_transient_ranges(void);
void gct_mono_unregister_transient_ranges(void);

#endif
