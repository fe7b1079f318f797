/* The settings of a recording, from a struct gct_config, the variable GCTRAIL or the options of
 * `gctrail record`. Functions that can refuse return NULL, or a sentence on what is expected. */
#ifndef GCT_RECORD_SETTINGS_H
#define GCT_RECORD_SETTINGS_H

#include "record/quantity.h"

#include <gctrail/record.h>

#include <limits.h>

#define GCT_DEFAULT_OUTPUT "trace.gct"
#define GCT_MIN_LIMIT (128U << 10)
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

extern const char *const gct_stacks_words[];
extern const char *const gct_order_words[];
extern const char *const gct_on_full_words[];
extern const char *const gct_heap_words[];

const char *gct_settings_from_config(struct gct_settings *settings,
                                     const struct gct_config *config);

/* The reverse. The result points into `settings`. */
struct gct_config gct_settings_as_config(const struct gct_settings *settings);

/* What a key means without a value, or NULL if it needs one. */
const char *gct_settings_bare_value(const char *key);

const char *gct_settings_set(struct gct_settings *settings, const char *key, const char *value);

/* Applies key=value,key=value, where a backslash takes the next character as it is. On a refusal,
 * `item` holds the one at fault. */
const char *gct_settings_parse(struct gct_settings *settings, const char *text, char *item,
                               size_t item_size);

#endif
