/* What a snapshot must know about each object that the program has allocated. libgc has no room for
 * it, so it is kept in a shadow of the heap, eight bytes for each granule of sixteen. A tag lasts
 * until its object is freed or collected, so a slot that libgc reuses for itself has none. */
#ifndef GCT_BOEHM_TAGS_H
#define GCT_BOEHM_TAGS_H

#include "code.h"

#define GCT_BOEHM_OFFSET_BITS 12
#define GCT_BOEHM_SIZE_BITS (64 - GCT_BOEHM_TYPE_BITS - GCT_BOEHM_OFFSET_BITS - 1)
#define GCT_BOEHM_WHOLE_SLOT ((1U << GCT_BOEHM_SIZE_BITS) - 1)

union gct_boehm_tag {
    __extension__ struct {
        uint64_t type : GCT_BOEHM_TYPE_BITS;     /* 0 if there is no tag */
        uint64_t offset : GCT_BOEHM_OFFSET_BITS; /* of the program's pointer, in the slot */
        uint64_t size : GCT_BOEHM_SIZE_BITS;     /* as asked for, or GCT_BOEHM_WHOLE_SLOT */
        uint64_t is_unreached : 1;               /* by the marking of the collection under way */
    };
    uint64_t bits;
};

void gct_boehm_prepare_tags(void);

/* None of these locks. `slot` is what GC_base gives. */
void gct_boehm_put_tag(const void *slot, const void *object, size_t size, uint32_t type);
union gct_boehm_tag gct_boehm_tag_of(const void *slot);
/* Unless the slot has got another since. */
void gct_boehm_drop_tag(const void *slot, union gct_boehm_tag tag);

/* Whether the program has allocated anything yet. */
bool gct_boehm_has_tagged(void);

/* Whether the tags have been given up, because the recording has ended or memory has run out. No
 * object has one from then on. */
bool gct_boehm_has_lost_tags(void);

/* Both under libgc's lock: before it marks for the sake of finalizers, and at the collection's end.
 * The second visits the slots that were marked between the two. */
void gct_boehm_flag_unreached_tags(void);
void gct_boehm_drop_dead_tags(void (*visit_revived)(void *slot));

#endif
