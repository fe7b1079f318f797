/* Decides what to read of several traces that have the same id, so that no event counts twice.
 *
 * If the id comes from the header, the traces are copies of one recording, and its entries have the
 * same numbers in all of them. Under a size limit each copy may hold another stretch of entries.
 *
 * If the id comes from the first events, two runs can have the same one. Such traces count as
 * copies only if all their events are equal. */
#ifndef GCT_TRACE_COPIES_H
#define GCT_TRACE_COPIES_H

#include "trace/identity.h"

struct gct_copy {
    const char *path;

    /* gct_copy_examine sets these. */
    bool is_examined;
    bool has_id_from_header;
    bool is_damaged;
    bool is_closed;
    uint64_t first_entry;
    uint64_t end_entry; /* follows the last event that is not a name */
    uint64_t events;
    uint64_t digest; /* of all events, unless the id is from the header */

    /* gct_choose_copies sets these. */
    const struct gct_copy *covered_by; /* has the same events, so this copy is not to be read */
    const struct gct_copy *earlier;    /* is read for the stretch before this copy's */
    const struct gct_copy *later;
};

/* Reads the whole trace. */
void gct_copy_examine(struct gct_copy *copy, const struct gct_context *context,
                      const struct gct_identity *identity);

/* `copies` holds pointers to the copies that have one id, and gets sorted. */
void gct_choose_copies(GPtrArray *copies);

/* Narrows a scope to the entries that are to be read from this copy. */
void gct_narrow_to_stretch(const struct gct_copy *copy, struct gct_scope *scope);

#endif
