/* What one kind of event consists of, parsed from the text form that the table, a program's own
 * declarations and a trace's description all share. Nothing here allocates. */
#ifndef GCT_EVENT_SCHEMA_H
#define GCT_EVENT_SCHEMA_H

#include <gctrail/read.h>

#define GCT_MAX_RULES GCT_MAX_FIELDS

enum gct_rule_test { GCT_RULE_EQ, GCT_RULE_IN, GCT_RULE_SPAN, GCT_RULE_AT };

/* One test of a searched address. `field` and `other` index the event's fields. */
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

/* Returns NULL, or a sentence on what is wrong with `spec`. Does not look at `variant_of`. */
const char *gct_schema_parse(const struct gct_event_spec *spec, struct gct_schema *schema);

/* The index of the field, or -1. */
int gct_schema_find_field(const struct gct_schema *schema, const char *name);

static inline bool gct_schema_exists(const struct gct_schema *schema)
{
    return schema->type.name[0] != '\0';
}

static inline bool gct_field_is_variable(enum gct_field_type type)
{
    return type == GCT_FIELD_TEXT || type == GCT_FIELD_LIST;
}

/* What outputs show beside an event's own fields, which therefore cannot have these names. */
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

/* The words for each enum, by value, each list ending in NULL. */
extern const char *const gct_field_type_words[];
extern const char *const gct_timing_words[];
extern const char *const gct_level_words[];
extern const char *const gct_rule_words[];

/* The index of the `length` bytes at `word` in `words`, in any letter case, or -1. */
int gct_find_word(const char *const *words, const char *word, size_t length);

#endif
