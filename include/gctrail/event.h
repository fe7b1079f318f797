/* What recording and reading share: event kinds, field values and event specifications. */
#ifndef GCTRAIL_EVENT_H
#define GCTRAIL_EVENT_H

#include <gctrail/event_table.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GCT_VERSION "0.1.0"

#define GCT_API __attribute__((visibility("default")))

#define GCT_MAX_FIELDS 8

/* For expanding GCT_EVENTS without its fields. */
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

/* Each level includes those before it. */
enum gct_level {
    GCT_LEVEL_DEFAULT, /* GCT_LEVEL_SAMPLED in a configuration, GCT_LEVEL_GC for an event */
    GCT_LEVEL_GC,      /* collections, pauses, threads and names */
    GCT_LEVEL_SAMPLED, /* an allocation about every 64 KiB */
    GCT_LEVEL_OBJECTS  /* every per-object event */
};

/* How an event gets its time and its place among the events of other threads. */
enum gct_timing {
    GCT_TIMING_PLAIN, /* no clock is read: the time is good to a millisecond */
    GCT_TIMING_TIMED, /* carries its own time */
    GCT_TIMING_PHASE, /* the same, and is ordered exactly against every other event */
    GCT_TIMING_NAME   /* like a phase event, and outlives a size limit and a fork */
};

struct gct_u64_list {
    const uint64_t *items;
    size_t count;
};

/* One field. Its declared type says which member holds. */
typedef union gct_value {
    uint64_t u;                      /* addr, vtable, u64 */
    int64_t i;                       /* i64, and flag, where nonzero is true */
    double f;                        /* f64 */
    const char *text;                /* text: ends in a NUL; meant to be UTF-8, but unchecked */
    const struct gct_u64_list *list; /* list */
} gct_value;

/* Declares an event of your own. Names are up to 31 characters of a-z, 0-9 and _.
 *
 * `fields` is up to GCT_MAX_FIELDS words of the form name:type, with the types addr, vtable, u64,
 * i64, flag, f64, text and list. `match` lists the tests by which a searched address X hits it:
 *
 *     eq(f)      X == f          in(f,n)   f <= X < f + n
 *     at(f,n)    X == f + n      span(f,g) f <= X < g
 *
 * A NULL `match` tests each addr field with eq. With `variant_of` set, the event is instead that
 * built-in event with another choice of its fields, and only `fields` is used. A variant of a name
 * may also have the timing GCT_TIMING_PHASE, so that a size limit removes it like other events. */
struct gct_event_spec {
    const char *name;
    const char *fields;
    const char *match;
    enum gct_timing timing;
    enum gct_level level;
    enum gct_kind variant_of;
};

#endif
