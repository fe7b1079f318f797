/* The kinds of event that one file can hold, by the number that they have in it. */
#ifndef GCT_FORMAT_GCT_WIRE_H
#define GCT_FORMAT_GCT_WIRE_H

#include "event/schema.h"
#include "format/gct/layout.h"

struct gct_wire_kind {
    struct gct_schema schema; /* with the fields that the file stores, in its order */
    bool custom;              /* declared by the program, so not the table's event of that name */
    enum gct_family family;   /* known only in the recorder, which counts drops by it */
};

struct gct_wire_table {
    struct gct_wire_kind kinds[GCT_WIRE_KINDS];
};

/* The number of the variant of `lost` that has a family, which only the recorder itself writes. */
#define GCT_WIRE_LOST_FAMILY 191U

/* The number of the variant of `thread_name` that a size limit removes in time. */
#define GCT_WIRE_PASSING_THREAD_NAME 190U

/* Gives each built-in event its id from the table, and the fields that gct_emit takes. Also adds
 * the two variants above. */
void gct_wire_add_built_ins(struct gct_wire_table *table);

/* Returns NULL, or a sentence on what is wrong with `spec`. */
const char *gct_wire_declare(struct gct_wire_table *table, unsigned number,
                             const struct gct_event_spec *spec);

/* Writes the description's line for each kind. Returns their length, as snprintf does. */
size_t gct_wire_describe(const struct gct_wire_table *table, char *text, size_t capacity);

/* Adds the kind that one such line describes. The line is cut up in place. */
bool gct_wire_parse_line(struct gct_wire_table *table, char *line);

#endif
