/* The counters that a runtime keeps about itself, such as its CPU time or the number of methods
 * that it has compiled. A `counter_name` event defines a counter, and each reading gives it a
 * value. */
#ifndef GCT_ANALYZE_PROFILE_RUNTIME_COUNTERS_H
#define GCT_ANALYZE_PROFILE_RUNTIME_COUNTERS_H

#include "trace/context.h"
#include "trace/counter_catalogue.h"

enum gct_counter_value_type {
    GCT_COUNTER_UNSET, /* a text that has not been set, or no reading yet */
    GCT_COUNTER_SIGNED,
    GCT_COUNTER_UNSIGNED,
    GCT_COUNTER_FLOAT,
    GCT_COUNTER_NANOSECONDS,
    GCT_COUNTER_TEXT
};

struct gct_counter_value {
    enum gct_counter_value_type type;
    gct_value as;
};

struct gct_runtime_counter {
    uint64_t id;
    const char *name;
    const char *section; /* equal sections are the same pointer */
    enum gct_counter_unit unit;
    uint64_t ns_per_tick;
    bool is_notable;
    uint64_t value_kind; /* as the runtime numbers it */
    uint64_t variance;   /* as the runtime numbers it */
    bool has_value;
    struct gct_counter_value last;
};

struct gct_runtime_reading {
    const struct gct_runtime_counter *counter;
    uint64_t time_ns;
    struct gct_counter_value value;
};

struct gct_runtime_counters {
    GPtrArray *all;   /* of struct gct_runtime_counter, in the order of their definitions */
    GArray *readings; /* of struct gct_runtime_reading, in order; NULL unless they are kept */

    /* The rest is private. */
    const struct gct_counter_catalogue *catalogue;
    GHashTable *by_id;
    GStringChunk *texts;
};

void gct_runtime_counters_init(struct gct_runtime_counters *counters,
                               const struct gct_context *context, bool keeps_readings);
void gct_runtime_counters_clear(struct gct_runtime_counters *counters);

static inline bool gct_is_counter_reading(const struct gct_event *event)
{
    return event->kind == GCT_EV_counter_int || event->kind == GCT_EV_counter_uint ||
           event->kind == GCT_EV_counter_float || event->kind == GCT_EV_counter_text;
}

/* Takes a `counter_name` event. A second definition of the same id is ignored. */
void gct_runtime_counters_define(struct gct_runtime_counters *counters,
                                 const struct gct_event *event);

/* Takes a reading, and returns its counter. Returns NULL if that has not been defined. */
const struct gct_runtime_counter *gct_runtime_counters_read(struct gct_runtime_counters *counters,
                                                            const struct gct_event *event);

#endif
