/* Guile keeps no map from machine code to bytecode. It remembers only where the latest copy of each
 * procedure starts, and older copies go on running. But the machine code itself mentions bytecode:
 *
 *     mov $BYTECODE, %reg; mov %reg, 8(%rbx)    before a call of C, it sets the VM's `ip`
 *     mov $BYTECODE, %reg; mov %reg, 8(%rcx)    before a call of Scheme, the return address
 *     jcc SLOW_PATH                             a slow path begins by setting `ip`
 *
 * We call these anchors, and take the one nearest to the address. Each procedure's code ends with a
 * breakpoint and is padded with zeros, so a search that crosses no such end stays in one procedure.
 */
#include "machine_code.h"

#if defined(__x86_64__) && !defined(__ILP32__)

#include "../reading.h"
#include "images.h"
#include "layout.h"
#include "procedures.h"
#include "stubs.h"

#include <string.h>

#define MAX_DISTANCE 4096U
#define MAX_CALL_BYTES 96U /* from the store of `ip` to the end of the call */
#define PROCEDURE_ALIGNMENT 16U
#define WINDOW_BYTES 16U /* enough for an anchor, or for the end of a procedure */
#define JUMP_BYTES 6U
#define MAX_JUMP_BYTES (1U << 20)
/* A slow path may repeat a test, or undo an addition, before it sets `ip`. */
#define MAX_SLOW_PATH_PREFIX 24U

/* The trampoline that enters and leaves machine code begins a page, and is no longer than this. */
#define ENTRY_TRAMPOLINE_BYTES 64U
#define PAGE_BYTES 4096U
#define R12_IN_UNWIND_TABLES 12

enum { REX_B = 0x41, REX_W = 0x48, REX_WB = 0x49, REX_WR = 0x4c };
enum { MOV_IMMEDIATE = 0xb8, MOV_TO_MEMORY = 0x89, TWO_BYTES = 0x0f, JCC = 0x80, INT3 = 0xcc };
enum { RCX = 1, RBX = 3, NEEDS_INDEX_BYTE = 4, DISPLACEMENT_8 = 0x40, NO_INDEX = 0x24 };

struct reader {
    struct gct_readable_range code;
    struct gct_readable_range elsewhere;
};

/* Rejects the entry of a procedure, which is what `ip` is set to for a call of other code. */
static bool is_inside_procedure(struct reader *reader, uintptr_t bytecode)
{
    uint32_t instruction = 0;
    return bytecode % GCT_GUILE_CODE_BYTES == 0 &&
           (gct_guile_has_code_at(gct_guile_image_at(bytecode), bytecode) ||
            gct_guile_stub_at(bytecode) != GCT_GUILE_NO_STUB) &&
           gct_language_read(&reader->elsewhere, bytecode, &instruction, sizeof instruction) &&
           instruction != GCT_GUILE_OP_ENTRY;
}

/* Returns the bytecode of one of the first two kinds of anchor, or 0. */
static uintptr_t decode_store(struct reader *reader, const uint8_t bytes[WINDOW_BYTES])
{
    bool is_wide = bytes[0] == REX_W || bytes[0] == REX_WB;
    bool is_high_register = bytes[0] == REX_WB || bytes[0] == REX_B;
    const uint8_t *move = bytes + (is_wide || is_high_register);
    if ((*move & ~7) != MOV_IMMEDIATE)
        return 0;
    uintptr_t bytecode = 0;
    size_t width = is_wide ? 8 : 4;
    memcpy(&bytecode, move + 1, width);
    const uint8_t *store = move + 1 + width;
    int base = store[2] - (DISPLACEMENT_8 | (*move & 7) << 3);
    if (store[0] != (is_high_register ? REX_WR : REX_W) || store[1] != MOV_TO_MEMORY ||
        (base != RBX && base != RCX) || store[3] != 8)
        return 0;
    if (!is_inside_procedure(reader, bytecode))
        return 0;
    return base == RCX ? bytecode - GCT_GUILE_CODE_BYTES : bytecode;
}

static bool is_end_of_procedure(const uint8_t *bytes, uintptr_t address)
{
    static const uint8_t zeros[PROCEDURE_ALIGNMENT];
    return bytes[0] == INT3 && memcmp(bytes + 1, zeros, ~address % PROCEDURE_ALIGNMENT) == 0;
}

/* Slow paths follow the rest of their procedure. */
static uintptr_t decode_jump(struct reader *reader, const uint8_t *jump, uintptr_t address)
{
    uint32_t distance = 0;
    memcpy(&distance, jump + 2, sizeof distance);
    uintptr_t target = address + JUMP_BYTES + distance;
    uint8_t bytes[MAX_SLOW_PATH_PREFIX + WINDOW_BYTES];
    if (jump[0] != TWO_BYTES || (jump[1] & ~15) != JCC || distance > MAX_JUMP_BYTES ||
        !gct_language_read(&reader->elsewhere, target, bytes, sizeof bytes))
        return 0;
    uintptr_t bytecode = 0;
    for (size_t i = 0;
         bytecode == 0 && i <= MAX_SLOW_PATH_PREFIX && !is_end_of_procedure(bytes + i, target + i);
         i++)
        bytecode = decode_store(reader, bytes + i);
    return bytecode;
}

struct anchor {
    uintptr_t bytecode; /* 0 if none was found */
    size_t distance;
};

/* `step` is 1 or -1. */
static struct anchor search(struct reader *reader, uintptr_t from, int step, size_t most)
{
    struct anchor anchor = {0};
    for (uintptr_t at = from; anchor.distance < most; at += (uintptr_t)step, anchor.distance++) {
        uint8_t bytes[WINDOW_BYTES];
        if (!gct_language_read(&reader->code, at, bytes, sizeof bytes) ||
            is_end_of_procedure(bytes, at) || (anchor.bytecode = decode_store(reader, bytes)) ||
            (anchor.bytecode = decode_jump(reader, bytes, at)))
            break;
    }
    return anchor;
}

/* Returns where the latest machine code of the procedure with this bytecode starts, or 0. */
static uintptr_t machine_code_of(struct reader *reader, uintptr_t bytecode)
{
    struct gct_guile_image *image = gct_guile_image_at(bytecode);
    uintptr_t entry = gct_guile_has_code_at(image, bytecode)
                          ? gct_guile_procedure_start(image, bytecode)
                          : gct_guile_stub_start(bytecode);
    int32_t words = 0;
    uintptr_t machine_code = 0;
    if (gct_language_read(&reader->elsewhere, entry + GCT_GUILE_CODE_BYTES, &words, sizeof words))
        gct_language_read_word(&reader->elsewhere, entry + (uintptr_t)words * GCT_GUILE_CODE_BYTES,
                               &machine_code);
    return machine_code;
}

uintptr_t gct_guile_bytecode_near(uintptr_t address, bool is_call)
{
    struct reader reader = {0};
    struct anchor before_call = search(&reader, address, -1, is_call ? MAX_CALL_BYTES : 0);
    if (before_call.bytecode)
        return before_call.bytecode;
    struct anchor ahead = search(&reader, address, 1, MAX_DISTANCE);
    /* The trampolines come just before the first procedure, and have no breakpoint at their end. */
    if (ahead.bytecode && machine_code_of(&reader, ahead.bytecode) - address - 1 < ahead.distance)
        return 0;
    struct anchor behind =
        search(&reader, address - 1, -1, ahead.bytecode ? ahead.distance : MAX_DISTANCE);
    return behind.bytecode ? behind.bytecode : ahead.bytecode;
}

uintptr_t gct_guile_bytecode_after_trampoline(const struct gct_registers *frame, uintptr_t ip)
{
    /* mov 16(%rbx), %rax; mov 24(%rbx), %rcx; jmp *%r12 */
    static const uint8_t enters[] = {0x48, 0x8b, 0x43, 0x10, 0x48, 0x8b,
                                     0x4b, 0x18, 0x49, 0xff, 0xe4};
    /* mov 8(%r12), %r13; mov %r13, 8(%rbx); jmp EXIT. Here r12 is the frame that has returned. */
    static const uint8_t returns[] = {0x4d, 0x8b, 0x6c, 0x24, 0x08, 0x4c, 0x89, 0x6b, 0x08, 0xeb};
    struct reader reader = {0};
    uint8_t bytes[ENTRY_TRAMPOLINE_BYTES];
    uintptr_t offset = frame->place % PAGE_BYTES;
    uintptr_t start = frame->place - offset % PROCEDURE_ALIGNMENT;
    uintptr_t bytecode = 0;
    if (gct_language_read(&reader.code, start, bytes, sizeof returns) &&
        memcmp(bytes, returns, sizeof returns) == 0)
        gct_language_read_word(&reader.elsewhere, frame->values[R12_IN_UNWIND_TABLES] + 8,
                               &bytecode);
    else if (offset < sizeof bytes &&
             gct_language_read(&reader.code, frame->place - offset, bytes, sizeof bytes) &&
             memmem(bytes, sizeof bytes, enters, sizeof enters))
        bytecode = ip;
    return bytecode;
}

/* Counts the instructions `mov %source, 8(%base)`. The arguments are as in the unwind tables, which
 * number the first eight registers differently. */
static unsigned count_stores(const uint8_t *code, size_t size, unsigned source, unsigned base)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
    source = numbers[source];
    base = numbers[base];
    uint8_t store[] = {(uint8_t)(REX_W | source >> 3 << 2 | base >> 3), MOV_TO_MEMORY,
                       (uint8_t)(DISPLACEMENT_8 | (source & 7) << 3 | (base & 7)), NO_INDEX, 8};
    size_t length = (base & 7) == NEEDS_INDEX_BYTE ? sizeof store : sizeof store - 1;
    store[length - 1] = 8;
    unsigned count = 0;
    for (size_t i = 0; i + length <= size; i++)
        count += code[i] == store[0] && memcmp(code + i, store, length) == 0;
    return count;
}

uint64_t gct_guile_stored_as_ip(uintptr_t address, uint64_t candidates, uint64_t threads)
{
    struct gct_readable_range known = {0};
    uint8_t code[2 * MAX_DISTANCE];
    if (!gct_language_read(&known, address - MAX_DISTANCE, code, sizeof code))
        return 0;
    uint64_t best = 0;
    unsigned most = 0;
    unsigned all = 0;
    for (; candidates; candidates &= candidates - 1) {
        unsigned source = (unsigned)__builtin_ctzll(candidates);
        unsigned count = 0;
        for (uint64_t rest = threads; rest; rest &= rest - 1)
            count += count_stores(code, sizeof code, source, (unsigned)__builtin_ctzll(rest));
        best = count > most ? 1ULL << source : best;
        most = count > most ? count : most;
        all += count;
    }
    return most > 2 * (all - most) ? best : 0;
}

#else

uintptr_t gct_guile_bytecode_after_trampoline(const struct gct_registers *frame, uintptr_t ip)
{
    (void)frame;
    (void)ip;
    return 0;
}

uint64_t gct_guile_stored_as_ip(uintptr_t address, uint64_t candidates, uint64_t threads)
{
    (void)address;
    (void)candidates;
    (void)threads;
    return 0;
}

uintptr_t gct_guile_bytecode_near(uintptr_t address, bool is_call)
{
    (void)address;
    (void)is_call;
    return 0;
}

#endif
