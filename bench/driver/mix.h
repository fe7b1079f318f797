/* A mix is a flat file of recorded events that a driver can replay at little cost: for each event a
 * header word, then one word a field. */
#ifndef GCT_BENCH_MIX_H
#define GCT_BENCH_MIX_H

#include <stdint.h>

#define MIX_MAX_FIELDS 5

struct mix_header {
    uint32_t kind;
    uint16_t field_count;
    uint16_t per_object; /* or else it is a rarer event that takes the time */
};
_Static_assert(sizeof(struct mix_header) == sizeof(uint64_t), "a header is one word");

#endif
