/* A peer that records nothing. It shows what the loops themselves cost in time and memory. */
#include "driver/driver.h"

void peer_open(const char *output)
{
    (void)output;
}

void peer_attach_thread(void)
{
}

void peer_close(void)
{
}

PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values, size_t count)
{
    (void)kind, (void)per_object, (void)values, (void)count;
}

#include "driver/loops.h"
