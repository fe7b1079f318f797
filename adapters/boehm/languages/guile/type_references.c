/* Searches the neighbourhood of a sample breadth first; see type_references.h. The search goes
 * beyond the sample because the links of a leak are often too small to be sampled themselves. */
#include "type_references.h"

#include "../../address_map.h"
#include "../../libgc.h"
#include "base/random.h"

#include <gctrail/record.h>

#define MAX_OBJECTS 12U
#define MAX_WORDS 32U /* of each object */

/* A size limit never removes these events, so each must be paid for with this much of the limit. */
#define LIMIT_BYTES_PER_PAIR 1024U

static struct gct_boehm_address_map logged; /* by a hash of the two types */
static uint64_t max_pairs = 1U << 16;

void gct_guile_limit_references(uint64_t limit)
{
    if (limit != 0 && limit / LIMIT_BYTES_PER_PAIR < max_pairs)
        max_pairs = limit / LIMIT_BYTES_PER_PAIR;
}

static void log_pair(uint32_t from, uint32_t to)
{
    uintptr_t key = (uintptr_t)gct_scramble((uint64_t)from << 32 | to);
    if (logged.count < max_pairs && !gct_boehm_map_get(&logged, key) &&
        gct_boehm_map_add(&logged, key, true))
        gct_emit_type_reference((const void *)(uintptr_t)from, (const void *)(uintptr_t)to);
}

void gct_guile_log_references(struct gct_guile_cell sample, uint32_t type,
                              uint32_t (*type_of)(struct gct_guile_cell cell))
{
    struct {
        struct gct_guile_cell cell;
        uint32_t type;
    } queue[MAX_OBJECTS];
    queue[0].cell = sample;
    queue[0].type = type;
    size_t count = 1;
    for (size_t next = 0; next < count; next++) {
        struct gct_guile_cell from = queue[next].cell;
        size_t words = from.kind == GC_I_NORMAL ? from.size / sizeof *from.words : 0;
        for (size_t i = 0; i < words && i < MAX_WORDS && count < MAX_OBJECTS; i++) {
            queue[count].cell = gct_guile_cell_at(from.words[i]);
            queue[count].type = type_of(queue[count].cell);
            if (queue[count].type != 0)
                log_pair(queue[next].type, queue[count++].type);
        }
    }
}
