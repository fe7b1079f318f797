/* What code lay at an address, and when. */
#ifndef GCT_ANALYZE_PROFILE_CODE_MAP_H
#define GCT_ANALYZE_PROFILE_CODE_MAP_H

#include "analyze/scan.h"

#define GCT_UNKNOWN_CODE "[unknown code]"

enum gct_code_kind { GCT_CODE_MANAGED, GCT_CODE_NATIVE, GCT_CODE_UNKNOWN, GCT_CODE_KINDS };

struct gct_code {
    enum gct_code_kind kind;
    const char *name; /* in brackets if it is no function's, such as [libc.so.6] */
};

typedef struct gct_code_map gct_code_map;

gct_code_map *gct_code_map_load(const struct gct_subject *subject);
void gct_code_map_free(gct_code_map *map);

struct gct_code gct_code_at(const gct_code_map *map, uint64_t address, uint64_t time_ns);

#endif
