/* The baseline peer, called the bare store. It writes a header word and the fields into a
 * per-thread ring that nobody reads. An allocation takes 32 bytes. */
#include "driver/driver.h"

/* The ring is as large as gctrail's, so that both fit in the same level of the cache. */
enum { RING_WORDS = 896 * 1024 / 8 };

static _Thread_local _Alignas(64) uint64_t ring[RING_WORDS + 1 + GCT_MAX_FIELDS];
static _Thread_local uint64_t *head;

void peer_open(const char *output)
{
    (void)output;
}

void peer_attach_thread(void)
{
    head = ring;
}

void peer_close(void)
{
}

PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values, size_t count)
{
    (void)per_object;
    uint64_t *record = head;
    if (__builtin_expect(record >= ring + RING_WORDS, 0)) {
        /* The empty statement keeps this a branch, which is faster here than a conditional move. */
        __asm__ volatile("");
        record = ring;
    }
    record[0] = kind;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        record[1 + i] = values[i].u;
    head = record + 1 + count;
}

#include "driver/loops.h"
