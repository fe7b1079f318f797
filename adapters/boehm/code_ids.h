/* Gives numbers to frames, to stacks, and to types, each of which is an allocation site and a kind.
 * Every number is defined in the trace before its first use. The definitions hold only addresses,
 * to which `gctrail record` later adds names. */
#ifndef GCT_BOEHM_CODE_IDS_H
#define GCT_BOEHM_CODE_IDS_H

#include "address_cache.h"
#include "libgc.h"

#include <gctrail/record.h>

#define GCT_BOEHM_TYPE_BITS 24

/* Returns false if there is no memory. When the recording has ended, the next allocation that needs
 * a type calls `when_over` and frees the tables. */
bool gct_boehm_watch_code(const struct gct_config *config, void (*when_over)(void));

/* The slow path of gct_boehm_type. */
uint32_t gct_boehm_find_type(uintptr_t caller, unsigned kind);

static inline uint64_t gct_boehm_site_key(uintptr_t caller, unsigned kind)
{
    return (uint64_t)caller << 8 | kind;
}

/* Returns the type of the objects that are allocated by the call which returns to `caller`. Returns
 * 0 if there is no memory or the recording has ended. */
static inline uint32_t gct_boehm_type(uintptr_t caller, unsigned kind)
{
    uint32_t type = gct_cache_get(GCT_CACHE_TYPES, gct_boehm_site_key(caller, kind));
    return type != 0 && gct_wants(GCT_LEVEL_GC) ? type : gct_boehm_find_type(caller, kind);
}

/* Returns the number of the calling thread's stack, from `caller` outwards. Returns 0 if there is
 * no memory or the recording has ended. */
uint64_t gct_boehm_current_stack(uintptr_t caller);

/* Writes a name such as "atomic" or "kind 5". It may be called with the world stopped. */
#define GCT_BOEHM_KIND_NAME_BYTES 24
void gct_boehm_name_kind(unsigned kind, char name[GCT_BOEHM_KIND_NAME_BYTES]);

/* Call this when the recording has ended. It calls `when_over` and frees the tables, because the
 * recorder may have stopped for lack of memory that the program needs. */
void gct_boehm_release_code_ids(void);

#endif
