/* The types that recording and reading share: kinds of event, field values, and the declaration of
 * your own events. */
#ifndef GCTRAIL_EVENT_H
#define GCTRAIL_EVENT_H

#include <gctrail/event_table.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GCT_VERSION "0.1.0"

#define GCT_API __attribute__((visibility("default")))

#define GCT_MAX_FIELDS 8

/* Pass this to GCT_EVENTS for the fields that an expansion does not need. */
#define GCT_SKIP_FIELD(type, name)

#define GCT_AS_KIND(id, name, family, timing, level, match, fields, meaning) GCT_EV_##name = (id),
enum gct_kind { GCT_EV_NONE = 0, GCT_EVENTS(GCT_AS_KIND, GCT_SKIP_FIELD, GCT_SKIP_FIELD, ) };
#undef GCT_AS_KIND

#define GCT_AS_FAMILY(number, name, word, members) GCT_FAMILY_##name = (number),
enum gct_family { GCT_FAMILY_UNKNOWN = 0, GCT_FAMILIES(GCT_AS_FAMILY) GCT_FAMILY_LIMIT };
#undef GCT_AS_FAMILY

/* A set of families has one bit for each, as in GCT_FAMILY_BIT(CPU). */
#define GCT_FAMILY_BIT(name) (1U << GCT_FAMILY_##name)
#define GCT_ALL_FAMILIES ((1U << GCT_FAMILY_LIMIT) - 1)

/* How much is recorded. Each level includes the events of those before it. */
enum gct_level {
    GCT_LEVEL_DEFAULT, /* means GCT_LEVEL_SAMPLED in a configuration, GCT_LEVEL_GC for an event */
    GCT_LEVEL_GC,      /* collections, pauses, threads and names */
    GCT_LEVEL_SAMPLED, /* also about one allocation in every 64 KiB */
    GCT_LEVEL_OBJECTS  /* also every per-object event */
};

/* How an event gets its time, and how it is ordered against the events of other threads. */
enum gct_timing {
    GCT_TIMING_PLAIN, /* reads no clock, so its time is accurate to a millisecond */
    GCT_TIMING_TIMED, /* reads the clock */
    GCT_TIMING_PHASE, /* reads the clock, and is ordered exactly against every other event */
    /* A phase event that a size limit never removes, and that a forked child inherits. */
    GCT_TIMING_NAME
};

struct gct_u64_list {
    const uint64_t *items;
    size_t count;
};

/* The value of one field. The field's declared type says which member to use. */
typedef union gct_value {
    uint64_t u;                      /* addr, vtable, u64 */
    int64_t i;                       /* i64, and flag, for which nonzero means true */
    double f;                        /* f64 */
    const char *text;                /* text, which ends in a NUL and should be UTF-8 */
    const struct gct_u64_list *list; /* list */
} gct_value;

/* Declares an event of your own. The names of an event and of its fields have up to 31 characters
 * from a-z, 0-9 and _.
 *
 * `fields` is up to GCT_MAX_FIELDS words of the form name:type, separated by spaces. The types are
 * addr, vtable, u64, i64, flag, f64, text and list.
 *
 * `match` lists the rules by which a search for an address X finds the event. One of them must
 * hold. If `match` is NULL, each addr field is tested with eq.
 *
 *     eq(f)      X == f          in(f,n)   f <= X < f + n
 *     at(f,n)    X == f + n      span(f,g) f <= X < g
 *
 * If `variant_of` is set, this declares a variant instead: that built-in event with a different
 * choice of its fields. A variant uses only `fields`, with one exception. A variant of an event
 * with the timing GCT_TIMING_NAME may ask for GCT_TIMING_PHASE, so that a size limit removes it
 * like other events. */
struct gct_event_spec {
    const char *name;
    const char *fields;
    const char *match;
    enum gct_timing timing;
    enum gct_level level;
    enum gct_kind variant_of;
};

#endif
