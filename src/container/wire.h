/* The wire table, which lists the kinds of event that one file can hold, by the number that each
 * has in that file. The file's description holds the table as text.
 *
 * A kind is a built-in event, a custom event that the program declared, or a variant. A variant is
 * a built-in event with a different choice of its fields or a different timing. */
#ifndef GCT_CONTAINER_WIRE_H
#define GCT_CONTAINER_WIRE_H

#include "container/layout.h"
#include "event/schema.h"

struct gct_wire_kind {
    struct gct_schema schema; /* has the fields that the file stores, in the file's order */
    bool custom;              /* if set, it is unrelated to any built-in event of its name */
    enum gct_family family;   /* known only in the recorder, which counts drops by it */
};

struct gct_wire_table {
    struct gct_wire_kind kinds[GCT_WIRE_KINDS];
};

/* The number of the variant of `lost` that has a family, which only the recorder itself writes. */
#define GCT_WIRE_LOST_FAMILY 191U

/* The number of the variant of `thread_name` that a size limit removes like any other old event. */
#define GCT_WIRE_REMOVABLE_THREAD_NAME 190U

/* The number of the variant of `cpu_sample` that has a role, which the CPU sampler writes. */
#define GCT_WIRE_SAMPLE_WITH_ROLE 189U

/* The number of the variant of `native_module` for a file without a build id. */
#define GCT_WIRE_MODULE_WITH_FINGERPRINT 188U

/* Gives each built-in event its id from the table, and the fields that gct_emit takes. Also adds
 * the four variants above. */
void gct_wire_add_built_ins(struct gct_wire_table *table);

/* Adds the kind that `spec` declares. Returns NULL, or a sentence that says what is wrong with
 * it. */
const char *gct_wire_declare(struct gct_wire_table *table, unsigned number,
                             const struct gct_event_spec *spec);

/* Writes the description's line for each kind. Returns their length, as snprintf does. */
size_t gct_wire_describe(const struct gct_wire_table *table, char *text, size_t capacity);

/* Adds the kind that one line of a description declares. It overwrites the tabs in `line`. */
bool gct_wire_parse_line(struct gct_wire_table *table, char *line);

#endif
