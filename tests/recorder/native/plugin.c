/* A plugin for native_host.cpp. SPIN is a local symbol, so a stripped copy has no name for it, but
 * still has one for the function next to it. */
#include <stdint.h>

#ifndef SPIN
#define SPIN spin
#endif

__attribute__((visibility("default"))) uint64_t work(uint64_t rounds);

static __attribute__((noinline)) uint64_t SPIN(uint64_t rounds)
{
    uint64_t state = 1;
    while (rounds-- > 0)
        state = state * 6364136223846793005U + 1;
    return state;
}

uint64_t work(uint64_t rounds)
{
    return SPIN(rounds) + 1;
}
