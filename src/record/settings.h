/* The settings of a recording, which come from a struct gct_config, the variable GCTRAIL or the
 * options of `gctrail record`. A function that can refuse its input returns NULL if the input is
 * good, and otherwise a sentence that says what is expected. */
#ifndef GCT_RECORD_SETTINGS_H
#define GCT_RECORD_SETTINGS_H

#include "base/units.h"

#include <gctrail/record.h>

#include <limits.h>

#define GCT_DEFAULT_OUTPUT "trace.gct"
#define GCT_MIN_LIMIT (128U << 10)
#define GCT_MIN_SNAPSHOT_BYTES (64U << 10)
#define GCT_ALL_CALLS "all"
#define GCT_DEFAULT_CPU_HZ "100"
#define GCT_MAX_CPU_HZ 1000U

struct gct_settings {
    char output[PATH_MAX];
    char runtime[128];
    enum gct_level level;
    enum gct_stacks stacks;
    enum gct_order order;
    enum gct_on_full on_full;
    uint64_t limit;
    uint64_t run;
    bool discard;
    char calls[1024]; /* empty for none */
    unsigned call_depth;
    unsigned cpu_hz;
    enum gct_heap heap;
    uint64_t heap_every;
};

static inline bool gct_takes_last_snapshot(enum gct_heap heap)
{
    return heap != GCT_HEAP_OFF && heap != GCT_HEAP_REQUEST;
}

extern const char *const gct_stacks_words[];
extern const char *const gct_order_words[];
extern const char *const gct_on_full_words[];
extern const char *const gct_heap_words[];

const char *gct_settings_from_config(struct gct_settings *settings,
                                     const struct gct_config *config);

/* Converts settings back to a struct gct_config, whose strings point into `settings`. */
struct gct_config gct_settings_as_config(const struct gct_settings *settings);

/* Returns the value that a key has when it is given alone, or NULL if the key needs a value. */
const char *gct_settings_bare_value(const char *key);

const char *gct_settings_set(struct gct_settings *settings, const char *key, const char *value);

/* Applies a text of the form key=value,key=value, in which a backslash escapes the next character.
 * If it refuses the text, `item` holds the setting that is wrong. */
const char *gct_settings_parse(struct gct_settings *settings, const char *text, char *item,
                               size_t item_size);

#endif
