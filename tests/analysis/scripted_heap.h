/* The events of a small generational collector, for the tests of the replay. */
#ifndef GCT_TESTS_ANALYSIS_SCRIPTED_HEAP_H
#define GCT_TESTS_ANALYSIS_SCRIPTED_HEAP_H

#include "scripted_trace.h"

enum {
    NURSERY = 0x10000,
    OLD_SPACE = 0x20000,
    SPACE_BYTES = 0x1000,
    VTABLE = 0x500,
    OBJECT_BYTES = 32
};

static inline const void *at(uintptr_t address)
{
    return (const void *)address;
}

/* Begins a trace that declares two spaces, and promises all that is needed to decide liveness. */
static inline void begin_heap(void)
{
    static const char *const kinds[] = {"alloc", "copy", "empty", "pin", "mark"};
    begin_trace();
    gct_emit_heap_space(at(NURSERY), SPACE_BYTES, 0, true, "nursery");
    gct_emit_heap_space(at(OLD_SPACE), SPACE_BYTES, 1, false, "old");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        gct_emit_promise(kinds[i]);
}

static inline void allocate(uintptr_t address)
{
    gct_emit_alloc(at(address), at(VTABLE), OBJECT_BYTES);
}

static inline void move(uintptr_t from, uintptr_t to)
{
    gct_emit_copy(at(from), at(to), at(VTABLE), OBJECT_BYTES);
}

static inline void begin_collection(int64_t index, int64_t generation)
{
    gct_emit_world_stopped(generation);
    gct_emit_collection_begin(index, generation);
}

/* Ends tracing, frees the whole nursery, and ends the collection. */
static inline void end_collection(int64_t index, int64_t generation)
{
    gct_emit_finish_gray_stack_end(generation);
    gct_emit_empty(at(NURSERY), SPACE_BYTES);
    gct_emit_collection_end(index, generation);
    gct_emit_world_restarting(generation);
}

#endif
