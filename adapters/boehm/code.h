/* Numbers for the program's code: frames, stacks, and types, which are a site and a kind. Each is
 * defined in the trace before its first use, by address; `gctrail record` adds the names. */
#ifndef GCT_BOEHM_CODE_H
#define GCT_BOEHM_CODE_H

#include "address_cache.h"
#include "libgc.h"

#include <gctrail/record.h>

#define GCT_BOEHM_TYPE_BITS 24

/* Returns false if there is no memory. The first allocation that finds the recording over calls
 * `when_over`, and frees the tables. */
bool gct_boehm_watch_code(const struct gct_config *config, void (*when_over)(void));

uint32_t gct_boehm_find_type(uintptr_t caller, unsigned kind);

static inline uint64_t gct_boehm_site_key(uintptr_t caller, unsigned kind)
{
    return (uint64_t)caller << 8 | kind;
}

/* The type of the objects that the call which returns to `caller` allocates. It is 0 if there is no
 * memory, or if the recording is over. */
static inline uint32_t gct_boehm_type(uintptr_t caller, unsigned kind)
{
    uint32_t type = gct_cache_get(GCT_CACHE_TYPES, gct_boehm_site_key(caller, kind));
    return type != 0 && gct_wants(GCT_LEVEL_GC) ? type : gct_boehm_find_type(caller, kind);
}

/* The calling thread's stack, from `caller` outwards; or 0, as for a type. */
uint64_t gct_boehm_current_stack(uintptr_t caller);

/* Such as "atomic" or "kind 5". It may be called with the world stopped. */
#define GCT_BOEHM_KIND_NAME_BYTES 24
void gct_boehm_name_kind(unsigned kind, char name[GCT_BOEHM_KIND_NAME_BYTES]);

/* For when the recording has ended: stops watching allocations, and frees the tables, since the
 * recorder may have given up because the program is short of memory. */
void gct_boehm_stand_down(void);

#endif
