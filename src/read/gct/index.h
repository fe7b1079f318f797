/* The index pass goes through the headers of a .gct file's chunks, without decoding any events, to
 * learn what the trace holds and where it is damaged. */
#ifndef GCT_READ_GCT_INDEX_H
#define GCT_READ_GCT_INDEX_H

#include "read/gct/pass.h"

enum gct_ending gct_ending_of(const struct gct_header *header);
bool gct_begins_after_fork(const struct gct_native_file *file);

/* Indexes the whole file, and fills in the trace's info. */
void gct_index_file(struct gct_native_file *file);

/* Adds to an indexed file that is being recorded the events in its rings, provided that those hold
 * still; see live_rings.h. Returns whether they did. Call it once, before any pass. */
bool gct_index_still_rings(struct gct_native_file *file);

/* The rest are the steps of that, for a file that is indexed as it grows. */

/* Fills in the info of a trace in which nothing has been found yet. */
void gct_index_nothing(struct gct_native_file *file);

/* Indexes the chunks that `walk` has yet to visit, and appends the chunks of rings to `rings`.
 * Returns how many events the chunks hold from the trace's first entry on. */
uint64_t gct_index_chunks(struct gct_native_file *file, struct gct_walk *walk, GArray *rings);

/* Recovers and indexes the events in the rings, if the trace's ending leaves any there. */
void gct_index_rings(struct gct_native_file *file, GArray *rings, bool passed_damage);

/* Declares the kinds that were found, and passes on what the preamble says went wrong. */
void gct_index_publish(struct gct_native_file *file);

#endif
