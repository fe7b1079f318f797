/* Site types, which stand in for the types that libgc's objects lack. A site type is a kind and the
 * innermost frames of a stack. The adapter cannot tell the user's frames from those of wrappers and
 * libraries, so it keeps as many as it can afford, and the reader names the type after their site.
 *
 * A large or recursive program has stacks without end, so there is a budget for each length. When
 * the budget of one length is spent, new types get the next shorter one. The last length is a
 * single frame, so the program's size bounds those types.
 *
 * Unless a comment says otherwise, the caller of these functions must hold a lock. */
#ifndef GCT_BOEHM_SITE_TYPES_H
#define GCT_BOEHM_SITE_TYPES_H

#include "../common/stack_table.h"
#include "libgc.h"

#include <stdatomic.h>

#define GCT_BOEHM_TYPE_BITS 24
#define GCT_BOEHM_SITE_TYPE_LIMIT (1U << 22)
#define GCT_BOEHM_MAX_REACH 64U

struct gct_boehm_site_kind {
    unsigned number;  /* an `enum gct_boehm_kind` with its flags */
    const char *name; /* a string literal, or NULL for libgc's word */
};

static inline uint64_t gct_boehm_site_kind_key(struct gct_boehm_site_kind kind)
{
    return ((uint64_t)(uintptr_t)kind.name << 9 | kind.number) * 0x9e3779b97f4a7c15U;
}

/* The lowest bit of a site type's number says whether its objects come in batches. */
static inline bool gct_boehm_is_batched(uint32_t site_type)
{
    return site_type % 2 == 1;
}

#pragma GCC visibility push(hidden)
extern _Atomic size_t gct_boehm_reach;
#pragma GCC visibility pop

/* Returns how many frames to walk for a type. It needs no lock. */
static inline size_t gct_boehm_site_reach(void)
{
    return atomic_load_explicit(&gct_boehm_reach, memory_order_relaxed);
}

/* `limit` is gct_config.limit. */
void gct_boehm_prepare_site_types(uint64_t limit);

/* Returns the type for these frames, which the trace must already define, or 0 if there is no
 * memory. `count` is from 1 to GCT_BOEHM_MAX_REACH. */
uint32_t gct_boehm_site_type(struct gct_stack_table *stacks, const uint64_t *frames, size_t count,
                             struct gct_boehm_site_kind kind);

/* Returns 0 if there is no such type. */
uint64_t gct_boehm_stack_of_site_type(uint32_t type);

void gct_boehm_forget_site_types(void);

/* Writes a name such as "atomic" or "kind 5". It needs no lock. */
#define GCT_BOEHM_KIND_NAME_BYTES 24
void gct_boehm_name_kind(unsigned kind, char name[GCT_BOEHM_KIND_NAME_BYTES]);

#endif
