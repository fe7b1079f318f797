/* The dialects of SGen's binary protocol: which entries each has, under which id and with which
 * fields. docs/sgen.md says which Mono wrote which. */
#ifndef GCT_FORMAT_SGEN_DIALECT_H
#define GCT_FORMAT_SGEN_DIALECT_H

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

/* A flag is an int; a pointer and a size are a word. */
enum gct_sgen_type { GCT_SGEN_INT, GCT_SGEN_LONG, GCT_SGEN_FLAG, GCT_SGEN_POINTER, GCT_SGEN_SIZE };

struct gct_sgen_field {
    char name[GCT_NAME_SIZE];
    enum gct_sgen_type type;
    unsigned index; /* among the common event's fields; GCT_MAX_FIELDS if it has no such field */
};

/* One kind of entry, with its fields in the file's order. */
struct gct_sgen_shape {
    enum gct_sgen_dialect dialect;
    unsigned id;
    enum gct_kind kind;
    bool is_landmark; /* about the collector rather than an address, so every search shows it */
    unsigned field_count;
    struct gct_sgen_field fields[GCT_MAX_FIELDS];
};

/* False if the dialect has no such id. */
bool gct_sgen_shape_of_id(enum gct_sgen_dialect dialect, unsigned id, struct gct_sgen_shape *shape);

/* The entry that stands for a common event, which may be of a kindred kind; its indexes are into
 * the fields of `kind`. False if the dialect cannot say it. */
bool gct_sgen_shape_of_kind(enum gct_sgen_dialect dialect, unsigned kind,
                            struct gct_sgen_shape *shape);

/* The same, but failing that in the nearest dialect that can say it. */
bool gct_sgen_nearest_shape(enum gct_sgen_dialect dialect, unsigned kind,
                            struct gct_sgen_shape *shape);

/* What an entry holds for a field that the event lacks. */
uint64_t gct_sgen_stand_in(const struct gct_sgen_field *field, const struct gct_event *event);

static inline uint64_t gct_sgen_value(const struct gct_sgen_field *field,
                                      const struct gct_event *event)
{
    return event->present >> field->index & 1 ? event->as.values[field->index].u
                                              : gct_sgen_stand_in(field, event);
}

#endif
