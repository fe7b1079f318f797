/* Finds the sound part of a plain copy: a file that a program such as cp or tar has read from a
 * running recording. Such a program reads from the start to the end while the recorder goes on, so
 *   - the preambles may be torn by a commit;
 *   - the file may be shorter than they say, if its size was fixed before they were read;
 *   - the rings are newer than the preambles, and changed as they were read;
 *   - under a size limit, a segment may have been reused before it was read.
 * None of this is damage, and all other committed bytes never change. */
#ifndef GCT_READ_GCT_PLAIN_COPY_H
#define GCT_READ_GCT_PLAIN_COPY_H

#include "container/layout.h"
#include "read/input.h"

/* Whether the life mark says so. Ask only of a file that has no lock and was not closed. */
bool gct_is_plain_copy(const struct gct_input *input);

/* For a copy without segments, whose preamble is torn or states more than the file has. Changes the
 * preamble so that it describes the longest run of whole blocks that lacks no entry. Returns false
 * and changes nothing if the file has segments or real damage. */
bool gct_fit_preamble_to_copy(struct gct_preamble *preamble, const struct gct_input *input);

/* Takes the segments that were reused off the preamble's list, together with all older history.
 * Returns whether there were any. */
bool gct_drop_reused_segments(struct gct_preamble *preamble, const struct gct_input *input);

#endif
