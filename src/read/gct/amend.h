/* Makes an amended copy of a trace. The copy has no rings, and may have additional names.
 *
 * The trace cannot be amended in place. A closed file would appear damaged between the write and
 * the commit, and in a killed one the events in the rings would get other entries. */
#ifndef GCT_READ_GCT_AMEND_H
#define GCT_READ_GCT_AMEND_H

#include "container/layout.h"

#include <gctrail/read.h>

/* Looks only at the chunk headers of a file that the recorder wrote. Returns false if the file
 * certainly has no event of this kind, whose timing must be `name`. */
bool gct_may_hold_name(const char *path, enum gct_kind kind);

/* Returns how many bytes smaller a copy would be. It omits the rings and the unused parts of
 * segments. */
uint64_t gct_idle_bytes(int fd, const struct gct_preamble *preamble);

/* Copies the reader's .gct trace to `fd`. Its blocks stay as they are, and the events in its rings
 * become blocks. Then `names` are appended with their own times; their kinds must have the timing
 * `name`, and no lists. A kind that is newer than the trace's recorder is left out. Returns 0 or an
 * errno value, which is EBUSY if the trace is being recorded and EBADMSG if it is damaged. */
int gct_write_amended(gct_reader *reader, const struct gct_event *names, size_t count, int fd);

/* Does the same for a copy that is to lie beside the trace, which may still be being recorded. If
 * the process was running, the copy is closed and says so. gct_segment_copy_error must be 0. */
int gct_write_saved(gct_reader *reader, const struct gct_event *names, size_t count, int fd);

/* Returns 0 if the blocks of the reader's .gct trace are sure to stay as they are, or else the
 * errno value with which gct_copy_segments failed. */
int gct_segment_copy_error(gct_reader *reader);

/* If the reader's .gct trace is being recorded, this tries gct_index_still_rings. Returns false if
 * the rings may have events that the reader lacks. */
bool gct_add_still_rings(gct_reader *reader);

#endif
