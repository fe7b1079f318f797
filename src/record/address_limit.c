/* Compares the process's size with its limits. */
#include "record/address_limit.h"

#include <sys/resource.h>

#define UNLIMITED UINT64_MAX

/* The free address space that the program must have, as a multiple of the recorder's size. */
#define ROOM_TO_START 8U
#define ROOM_TO_CONTINUE 4U

/* A program that uses the memory which it maps cannot grow faster than this. */
#define FASTEST_GROWTH_BYTES_PER_NS 16U

#define SHORTEST_WAIT_NS (2 * GCT_NS_PER_MS)
#define LONGEST_WAIT_NS (500 * GCT_NS_PER_MS)

static uint64_t room_under(int resource, struct gct_descriptor *usage, enum gct_statm_column column)
{
    struct rlimit limit;
    if (getrlimit((__rlimit_resource_t)resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UNLIMITED;
    /* An eighth is held back, because large programs grow in large steps. */
    uint64_t allowed = limit.rlim_cur - limit.rlim_cur / 8;
    uint64_t used = gct_bytes_in_use(usage, column);
    return allowed > used ? allowed - used : 0;
}

static uint64_t room_left(struct gct_descriptor *usage)
{
    uint64_t for_all = room_under(RLIMIT_AS, usage, GCT_STATM_SIZE);
    uint64_t for_data = room_under(RLIMIT_DATA, usage, GCT_STATM_DATA);
    return for_all < for_data ? for_all : for_data;
}

bool gct_address_limit_allows_start(struct gct_descriptor *usage, uint64_t own_bytes)
{
    return room_left(usage) >= ROOM_TO_START * own_bytes;
}

uint64_t gct_address_limit_safe_ns(struct gct_descriptor *usage, uint64_t own_bytes)
{
    uint64_t room = room_left(usage);
    if (room < ROOM_TO_CONTINUE * own_bytes)
        return 0;
    uint64_t wait_ns = (room - ROOM_TO_CONTINUE * own_bytes) / FASTEST_GROWTH_BYTES_PER_NS;
    if (wait_ns < SHORTEST_WAIT_NS)
        return SHORTEST_WAIT_NS;
    return wait_ns < LONGEST_WAIT_NS ? wait_ns : LONGEST_WAIT_NS;
}
