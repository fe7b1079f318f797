/* The code map says which method, function or module was at an address at a given time.
 *
 * Code may be named after it has been sampled. So the map must be given all the events of the trace
 * that name code, and be finished, before the first look-up. */
#ifndef GCT_ANALYZE_PROFILE_CODE_MAP_H
#define GCT_ANALYZE_PROFILE_CODE_MAP_H

#include "trace/context.h"

#define GCT_UNKNOWN_CODE "[unknown code]"

enum gct_code_kind { GCT_CODE_MANAGED, GCT_CODE_NATIVE, GCT_CODE_UNKNOWN, GCT_CODE_KINDS };

struct gct_code {
    enum gct_code_kind kind;
    const char *name; /* in brackets if it is not the name of a function, such as [libc.so.6] */
    /* Unless it is 0, this is an id that says more than the name, as it is defined at `entry`. */
    uint64_t frame;
    uint64_t entry;
    enum gct_role role; /* as far as the module tells */
    bool is_in_c_library;
    bool is_installed; /* its module came with the system */
};

typedef struct gct_code_map gct_code_map;

/* Adds the kinds of event that gct_code_map_add needs to `filter`. It ignores any others. */
gct_code_map *gct_code_map_new(const struct gct_traits *traits, gct_filter *filter);
void gct_code_map_add(gct_code_map *map, const struct gct_event *event);
void gct_code_map_finish(gct_code_map *map);
void gct_code_map_free(gct_code_map *map);

/* The name lasts as long as the map. */
struct gct_code gct_code_at(const gct_code_map *map, uint64_t address, uint64_t time_ns);

#endif
