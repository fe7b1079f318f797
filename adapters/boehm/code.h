/* Numbers for the program's code: frames, stacks, and types, which are a site and a kind. Each is
 * defined in the trace before its first use, by address; `gctrail record` adds the names. */
#ifndef GCT_BOEHM_CODE_H
#define GCT_BOEHM_CODE_H

#include "libgc.h"

#include <stdatomic.h>

#define GCT_BOEHM_TYPE_BITS 24
#define GCT_BOEHM_RECENT_SITE_BITS 14

struct gct_boehm_site {
    uint64_t key;
    uint32_t type;
};

/* Sites never change once they are here, and are never freed. */
#pragma GCC visibility push(hidden)
extern const struct gct_boehm_site *_Atomic *gct_boehm_recent_sites;
#pragma GCC visibility pop

/* False if there is no memory. */
bool gct_boehm_watch_code(void);

uint32_t gct_boehm_find_type(uintptr_t caller, unsigned kind);

static inline uint64_t gct_boehm_site_key(uintptr_t caller, unsigned kind)
{
    return (uint64_t)caller << 8 | kind;
}

static inline const struct gct_boehm_site *_Atomic *gct_boehm_recent_site(uint64_t key)
{
    return &gct_boehm_recent_sites[key * 0x9e3779b97f4a7c15U >> (64 - GCT_BOEHM_RECENT_SITE_BITS)];
}

/* Of the objects that the call which returns to `caller` allocates. 0 if there is no memory. */
static inline uint32_t gct_boehm_type(uintptr_t caller, unsigned kind)
{
    uint64_t key = gct_boehm_site_key(caller, kind);
    /* Acquire, matched by the store in gct_boehm_find_type: the site is whole, and in the trace. */
    const struct gct_boehm_site *site =
        atomic_load_explicit(gct_boehm_recent_site(key), memory_order_acquire);
    return site && site->key == key ? site->type : gct_boehm_find_type(caller, kind);
}

/* The calling thread's stack, from `caller` outwards. */
uint64_t gct_boehm_current_stack(uintptr_t caller);

/* Such as "atomic" or "kind 5". It may be called with the world stopped. */
#define GCT_BOEHM_KIND_NAME_BYTES 24
void gct_boehm_name_kind(unsigned kind, char name[GCT_BOEHM_KIND_NAME_BYTES]);

void gct_boehm_forget_closed_code(void);

/* Goes up whenever a library may have been unloaded. */
uint64_t gct_boehm_closings(void);

#endif
