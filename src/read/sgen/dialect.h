/* The dialects of SGen's binary protocol. A dialect says which entries exist, and which id and
 * fields each has. docs/reference/sgen.md says which releases of Mono wrote which dialect.
 *
 * The common event of an entry is the event in our own table that it is read as. */
#ifndef GCT_READ_SGEN_DIALECT_H
#define GCT_READ_SGEN_DIALECT_H

#include <gctrail/read.h>

/* Oldest first. */
enum gct_sgen_dialect {
    GCT_SGEN_2012,
    GCT_SGEN_3_0_4,
    GCT_SGEN_3_0_7,
    GCT_SGEN_2013,
    GCT_SGEN_3_4,
    GCT_SGEN_2014,
    GCT_SGEN_4_0,
    GCT_SGEN_4_2,
    GCT_SGEN_4_4,
    GCT_SGEN_V1,
    GCT_SGEN_V2,
    GCT_SGEN_DIALECTS
};

extern const char *const gct_sgen_dialect_words[GCT_SGEN_DIALECTS + 1];

#define GCT_SGEN_NS_PER_TICK 100U

/* The C types of fields. A flag is stored as an int, and a pointer or a size as a machine word. */
enum gct_sgen_type { GCT_SGEN_INT, GCT_SGEN_LONG, GCT_SGEN_FLAG, GCT_SGEN_POINTER, GCT_SGEN_SIZE };

struct gct_sgen_field {
    char name[GCT_NAME_SIZE];
    enum gct_sgen_type type;
    /* The index among the common event's fields, or GCT_MAX_FIELDS if it lacks this field. */
    unsigned index;
};

/* One kind of entry, with its fields in the file's order. */
struct gct_sgen_shape {
    enum gct_sgen_dialect dialect;
    unsigned id;
    enum gct_kind kind;
    /* The entry is about the collector and not about an address, so every search shows it. */
    bool is_landmark;
    unsigned field_count;
    struct gct_sgen_field fields[GCT_MAX_FIELDS];
};

/* Returns false if the dialect has no such id. */
bool gct_sgen_shape_of_id(enum gct_sgen_dialect dialect, unsigned id, struct gct_sgen_shape *shape);

/* Finds the entry that the dialect writes for a common event. That may be the entry of a substitute
 * kind, but the indexes always refer to the fields of `kind`. Returns false if the dialect has no
 * suitable entry. */
bool gct_sgen_shape_of_kind(enum gct_sgen_dialect dialect, unsigned kind,
                            struct gct_sgen_shape *shape);

/* Like gct_sgen_shape_of_kind, but falls back on the nearest dialect that has a suitable entry. */
bool gct_sgen_nearest_shape(enum gct_sgen_dialect dialect, unsigned kind,
                            struct gct_sgen_shape *shape);

/* Returns the value to write for a field that the event lacks. */
uint64_t gct_sgen_default_value(const struct gct_sgen_field *field, const struct gct_event *event);

static inline uint64_t gct_sgen_value(const struct gct_sgen_field *field,
                                      const struct gct_event *event)
{
    return event->present >> field->index & 1 ? event->as.values[field->index].u
                                              : gct_sgen_default_value(field, event);
}

#endif
