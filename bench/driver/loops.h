/* The measured loops. A peer includes this after it defines
 *
 *     PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values,
 *                                size_t count)
 *
 * in which `count` is always a constant, as it is at a real call site. */
#ifndef GCT_BENCH_LOOPS_H
#define GCT_BENCH_LOOPS_H

#include "driver/driver.h"
#include "driver/mix.h"

#include <string.h>

/* Stands for the collector's code between two events. Without it the compiler could merge events,
 * or keep a peer's state in registers. */
#define BETWEEN_EVENTS() __asm__ volatile("" ::: "memory")

void emit_allocations(uint64_t count)
{
    enum { HEAP = 0x10000000, VTABLE = 0x400000, SIZE = 32 };
    for (uint64_t object = HEAP; object < HEAP + count * SIZE; object += SIZE) {
        const gct_value values[] = {{.u = object}, {.u = VTABLE}, {.u = SIZE}};
        peer_emit(GCT_EV_alloc, true, values, 3);
        BETWEEN_EVENTS();
    }
}

/* The compiler barrier differs for each field count, so the compiler cannot merge the cases. */
#define MIX_CASE(field_count)                                            \
    case field_count:                                                    \
        peer_emit(header.kind, header.per_object, next, field_count);    \
        __asm__ volatile("" : : "i"(field_count), "r"(next) : "memory"); \
        next += field_count;                                             \
        break

uint64_t emit_mix(const gct_value *mix, uint64_t count)
{
    const gct_value *next = mix;
    for (uint64_t i = 0; i < count; i++) {
        struct mix_header header;
        memcpy(&header, next++, sizeof header);
        switch (header.field_count) {
            MIX_CASE(1);
            MIX_CASE(2);
            MIX_CASE(3);
            MIX_CASE(4);
            MIX_CASE(MIX_MAX_FIELDS);
        default:
            __builtin_trap();
        }
    }
    return (uint64_t)(next - mix) - count;
}

#endif
