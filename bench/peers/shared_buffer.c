/* A peer that models SGen's binary protocol. All threads share one buffer, and an event takes three
 * compare-and-swaps: to enter, to claim its bytes and to leave. The model is somewhat cheaper than
 * SGen, because it reuses the buffer where SGen maps a new one each time. */
#include "driver/driver.h"

#include <stdatomic.h>
#include <string.h>

enum { BUFFER_BYTES = 65536, FLUSHING = -1 };

static int file;
static atomic_int writers; /* the number of threads that are writing, or FLUSHING */
static atomic_size_t used_bytes;
static uint8_t buffer[BUFFER_BYTES];

static void add_writers(int change)
{
    int seen = 0;
    do
        seen = atomic_load(&writers);
    while (seen == FLUSHING || !atomic_compare_exchange_weak(&writers, &seen, seen + change));
}

static void flush(void)
{
    for (int none = 0; !atomic_compare_exchange_weak(&writers, &none, FLUSHING);)
        none = 0;
    write_output(file, buffer, used_bytes);
    used_bytes = 0;
    writers = 0;
}

/* Reserves `size` bytes. The caller is then counted in `writers`, and must decrement it. */
static uint8_t *claim(size_t size)
{
    for (;;) {
        add_writers(1);
        for (size_t at = atomic_load(&used_bytes); at + size <= BUFFER_BYTES;)
            if (atomic_compare_exchange_weak(&used_bytes, &at, at + size))
                return buffer + at;
        add_writers(-1);
        flush();
    }
}

void peer_open(const char *output)
{
    file = create_output(output ? output : "/dev/null");
}

void peer_attach_thread(void)
{
}

void peer_close(void)
{
    flush();
}

PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values, size_t count)
{
    (void)per_object;
    uint8_t *record = claim(1 + count * sizeof *values);
    record[0] = (uint8_t)kind;
    memcpy(record + 1, values, count * sizeof *values);
    add_writers(-1);
}

#include "driver/loops.h"
