/* A stub begins with an entry instruction, and its JIT data follows it directly and points back to
 * it. That is enough to tell a stub from any other memory. */
#include "stubs.h"

#include "../names.h"
#include "runtime.h"
#include "text.h"

#include <stdatomic.h>

#define MAX_STUB_WORDS 16U
#define SUBR_CALL_FROM_END 3U /* in words; only an interrupt check and a return follow it */
#define CACHE_SIZE 509U
#define KIND_MASK 3U

/* Each entry is an address with its kind in the low bits. Guile never frees a stub. */
static _Atomic uintptr_t cache[CACHE_SIZE];

struct stub {
    uintptr_t start;
    uintptr_t end;
};

/* Returns UINT32_MAX if the word cannot be read. */
static uint32_t word_at(struct gct_readable_range *known, uintptr_t address)
{
    uint32_t word = 0;
    return gct_language_read(known, address, &word, sizeof word) ? word : UINT32_MAX;
}

static bool find_stub(struct gct_readable_range *known, uintptr_t address, struct stub *stub)
{
    for (uintptr_t i = 0; i < MAX_STUB_WORDS; i++) {
        uintptr_t start = address - i * GCT_GUILE_CODE_BYTES;
        if (word_at(known, start) != GCT_GUILE_OP_ENTRY)
            continue;
        uint32_t words = word_at(known, start + GCT_GUILE_CODE_BYTES);
        uintptr_t after = start + (uintptr_t)words * GCT_GUILE_CODE_BYTES;
        struct gct_guile_jit_data data;
        if (words <= MAX_STUB_WORDS && gct_language_read(known, after, &data, sizeof data) &&
            after + (uintptr_t)data.start == start && data.end <= 0) {
            *stub = (struct stub){start, after + (uintptr_t)data.end};
            return address < stub->end;
        }
    }
    return false;
}

/* Returns the address of the stub's subr-call instruction, or 0. */
static uintptr_t subr_call_of(struct gct_readable_range *known, struct stub stub)
{
    uintptr_t call = stub.end - SUBR_CALL_FROM_END * GCT_GUILE_CODE_BYTES;
    bool is_call = call >= stub.start + 2 * GCT_GUILE_CODE_BYTES &&
                   (uint8_t)word_at(known, call) == GCT_GUILE_OP_SUBR_CALL;
    return is_call ? call : 0;
}

static enum gct_guile_stub classify(uintptr_t address)
{
    struct gct_readable_range known = {0};
    struct stub stub;
    uint32_t instruction = word_at(&known, address);
    /* The instruction to which the VM's first frame returns is a constant of libguile. */
    if (instruction == GCT_GUILE_OP_HALT && gct_guile_is_in_libguile(address))
        return GCT_GUILE_BUILT_IN;
    if (instruction == UINT32_MAX || !find_stub(&known, address, &stub))
        return GCT_GUILE_NO_STUB;
    uintptr_t call = subr_call_of(&known, stub);
    if (call == 0)
        return (uint8_t)instruction == GCT_GUILE_OP_FOREIGN_CALL ? GCT_GUILE_EXTENSION
                                                                 : GCT_GUILE_BUILT_IN;
    return gct_guile_is_in_libguile(gct_guile_primitive_function(call)) ? GCT_GUILE_PRIMITIVE
                                                                        : GCT_GUILE_EXTENSION;
}

static _Atomic uintptr_t *entry_for(uintptr_t address)
{
    return &cache[address / GCT_GUILE_CODE_BYTES % CACHE_SIZE];
}

bool gct_guile_is_known_stub(uintptr_t address)
{
    /* Relaxed, because an entry is complete in itself. */
    uintptr_t cached = atomic_load_explicit(entry_for(address), memory_order_relaxed);
    return (cached & ~(uintptr_t)KIND_MASK) == address;
}

enum gct_guile_stub gct_guile_stub_at(uintptr_t address)
{
    if (address == 0 || address % GCT_GUILE_CODE_BYTES != 0)
        return GCT_GUILE_NO_STUB;
    uintptr_t cached = atomic_load_explicit(entry_for(address), memory_order_relaxed);
    if ((cached & ~(uintptr_t)KIND_MASK) == address)
        return (enum gct_guile_stub)(cached & KIND_MASK);
    enum gct_guile_stub kind = classify(address);
    if (kind != GCT_GUILE_NO_STUB)
        atomic_store_explicit(entry_for(address), address | kind, memory_order_relaxed);
    return kind;
}

uintptr_t gct_guile_stub_start(uintptr_t address)
{
    struct gct_readable_range known = {0};
    struct stub stub;
    return find_stub(&known, address, &stub) ? stub.start : 0;
}

void gct_guile_describe_stub(uintptr_t address, struct gct_language_frame *frame)
{
    struct gct_readable_range known = {0};
    struct stub stub;
    uintptr_t call = find_stub(&known, address, &stub) ? subr_call_of(&known, stub) : 0;
    frame->role = GCT_ROLE_LIBRARY;
    if (call == 0 || !gct_guile_read_text(&known, gct_guile_primitive_name(call), frame->function,
                                          sizeof frame->function)) {
        frame->function[0] = '\0';
        gct_language_append(frame->function, sizeof frame->function, "[foreign function]");
    }
}
