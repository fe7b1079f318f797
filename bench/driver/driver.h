/* The interface between driver.c and a peer, which is one of the event recorders that we compare.
 * Each file in peers/ defines the first three functions and an inline peer_emit, and then includes
 * loops.h for the other two. So every peer runs in the same loops, and pays for no call that it
 * would not make in a real collector. */
#ifndef GCT_BENCH_DRIVER_H
#define GCT_BENCH_DRIVER_H

#include <gctrail/event.h>

#define PEER_INLINE static inline __attribute__((always_inline))

/* If `output` is NULL, the peer discards the events. Otherwise they must all be in that file once
 * peer_close returns. */
void peer_open(const char *output);
void peer_attach_thread(void);
void peer_close(void);

void emit_allocations(uint64_t count);

/* Returns the number of fields emitted. */
uint64_t emit_mix(const gct_value *mix, uint64_t count);

/* For peers that write files themselves; both end the program on failure. */
int create_output(const char *path);
void write_output(int file, const void *bytes, size_t size);

#endif
