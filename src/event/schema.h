/* A schema describes one kind of event: its name, fields, timing, level and match rules. Schemas
 * are parsed from one text form, which the event table, a program's own declarations and a trace's
 * description all use. Nothing here allocates. */
#ifndef GCT_EVENT_SCHEMA_H
#define GCT_EVENT_SCHEMA_H

#include <gctrail/read.h>

#define GCT_MAX_RULES GCT_MAX_FIELDS

enum gct_rule_test { GCT_RULE_EQ, GCT_RULE_IN, GCT_RULE_SPAN, GCT_RULE_AT };

/* A match rule, which is one way in which an event can be about an address. `field` and `other` are
 * indexes of the event's fields. struct gct_event_spec explains the tests. */
struct gct_rule {
    enum gct_rule_test test;
    uint8_t field;
    uint8_t other;
};

struct gct_schema {
    struct gct_event_type type; /* the name is empty where there is no such kind */
    enum gct_timing timing;
    enum gct_level level;
    bool has_data; /* some field may be a text or a list */
    unsigned rule_count;
    struct gct_rule rules[GCT_MAX_RULES];
};

/* Returns NULL, or a sentence that says what is wrong with `spec`. It ignores `variant_of`. */
const char *gct_schema_parse(const struct gct_event_spec *spec, struct gct_schema *schema);

/* Returns the index of the field with this name, or -1. */
int gct_schema_find_field(const struct gct_schema *schema, const char *name);

static inline bool gct_schema_exists(const struct gct_schema *schema)
{
    return schema->type.name[0] != '\0';
}

static inline bool gct_field_is_variable(enum gct_field_type type)
{
    return type == GCT_FIELD_TEXT || type == GCT_FIELD_LIST;
}

/* The keys that outputs print beside an event's own fields, to say where in the trace the event is.
 * No field may have one of these names. */
enum gct_place_key {
    GCT_PLACE_ENTRY,
    GCT_PLACE_EVENT,
    GCT_PLACE_TIME,
    GCT_PLACE_THREAD,
    GCT_PLACE_WORKER,
    GCT_PLACE_LATE,
    GCT_PLACE_HIT,
    GCT_PLACE_KEYS
};

extern const char *const gct_place_keys[GCT_PLACE_KEYS + 1];

/* The word for each value of an enum. Each list ends with NULL. */
extern const char *const gct_field_type_words[];
extern const char *const gct_timing_words[];
extern const char *const gct_level_words[];
extern const char *const gct_rule_words[];

#endif
