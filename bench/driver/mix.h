/* Defines the mix: a flat file of recorded events that a driver can replay at little cost. Each
 * event is a header word followed by one word for each field. */
#ifndef GCT_BENCH_MIX_H
#define GCT_BENCH_MIX_H

#include <stdint.h>

#define MIX_MAX_FIELDS 5

struct mix_header {
    uint32_t kind;
    uint16_t field_count;
    uint16_t per_object; /* false for the rarer events, which read the clock */
};
_Static_assert(sizeof(struct mix_header) == sizeof(uint64_t), "a header is one word");

#endif
