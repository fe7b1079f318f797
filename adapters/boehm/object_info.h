/* Object info: the type and the requested size of each object that the program has allocated, which
 * snapshots need. libgc has no room for it, so we keep it in shadow memory, with eight bytes for
 * each 16-byte granule of the heap. The info is dropped when its object is freed or collected, so a
 * slot that libgc reuses for its own purposes has none. */
#ifndef GCT_BOEHM_OBJECT_INFO_H
#define GCT_BOEHM_OBJECT_INFO_H

#include "site_types.h"

#define GCT_BOEHM_OFFSET_BITS 12
#define GCT_BOEHM_SIZE_BITS (64 - GCT_BOEHM_TYPE_BITS - GCT_BOEHM_OFFSET_BITS - 1)
#define GCT_BOEHM_WHOLE_SLOT ((1U << GCT_BOEHM_SIZE_BITS) - 1)

union gct_boehm_object_info {
    __extension__ struct {
        uint64_t type : GCT_BOEHM_TYPE_BITS;     /* 0 if the slot has no info */
        uint64_t offset : GCT_BOEHM_OFFSET_BITS; /* of the object's start within the slot */
        uint64_t size : GCT_BOEHM_SIZE_BITS;     /* as requested, or GCT_BOEHM_WHOLE_SLOT */
        uint64_t is_unreached : 1;               /* the current marking did not reach it */
    };
    uint64_t bits;
};

void gct_boehm_prepare_object_info(void);

/* None of these functions takes a lock. `slot` is an address that GC_base has returned. */
void gct_boehm_put_info(const void *slot, const void *object, size_t size, uint32_t type);
union gct_boehm_object_info gct_boehm_info_of(const void *slot);
/* Drops the slot's info if it is still `info`. Another thread may have reused the slot. */
void gct_boehm_drop_info(const void *slot, union gct_boehm_object_info info);

/* Whether the program has allocated anything yet. */
bool gct_boehm_has_stored_info(void);

/* Whether all info has been discarded, because the recording has ended or memory has run out. From
 * then on no object has any. */
bool gct_boehm_has_lost_info(void);

/* Call both under libgc's lock: the first before libgc marks the objects that finalizers need, and
 * the second at the end of the collection. The second visits the slots that were marked in
 * between. */
void gct_boehm_flag_unreached_objects(void);
void gct_boehm_drop_dead_objects(void (*visit_revived)(void *slot));

#endif
