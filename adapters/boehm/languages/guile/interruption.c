/* The VM's `ip` is of no use between allocations, because calls and returns do not update it. So
 * this file follows the native stack outwards to the VM. If it comes to machine code, that code
 * tells the position. If it comes to the interpreter, one of the registers does. */
#include "interruption.h"

#include "../reading.h"
#include "images.h"
#include "machine_code.h"
#include "runtime.h"
#include "stubs.h"

#include <dlfcn.h>

/* The registers that a call preserves. The interpreter keeps its position in one of them. */
#if defined(__x86_64__)
#define PRESERVED_REGISTERS 0xf048ULL /* rbx, rbp, and r12 to r15 */
#elif defined(__aarch64__)
#define PRESERVED_REGISTERS 0x1ff80000ULL /* x19 to x28 */
#elif defined(__i386__)
#define PRESERVED_REGISTERS 0xe8ULL /* ebx, ebp, esi and edi */
#else
#define PRESERVED_REGISTERS 0ULL
#endif

bool gct_guile_is_generated(uintptr_t address)
{
    struct dl_find_object module;
    return _dl_find_object((void *)address, &module) != 0;
}

bool gct_guile_is_compiling(const struct gct_guile_thread *thread)
{
    struct gct_readable_range known = {0};
    struct gct_guile_jit_state state;
    return gct_language_read(&known, thread->jit_state, &state, sizeof state) &&
           state.thread == (uintptr_t)thread && state.procedure != 0;
}

/* Recovers the registers of the native frame at this depth. */
static bool unwind_to(void *context, size_t depth, struct gct_registers *frame)
{
    struct gct_readable_range known = {0};
    struct gct_unwind_row row;
    gct_registers_of_signal(context, frame);
    for (size_t i = 0; i < depth; i++)
        if (gct_find_unwind_row(frame->place, &row) != GCT_ROW_FOUND ||
            !gct_unwind_step(&row, &known, frame))
            return false;
    return true;
}

static bool is_bytecode(uintptr_t address)
{
    const struct gct_guile_image *image = gct_guile_image_at(address);
    if (image)
        return address % GCT_GUILE_CODE_BYTES == 0 && gct_guile_has_code_at(image, address);
    return gct_guile_stub_at(address) != GCT_GUILE_NO_STUB;
}

/* The compiler that built Guile chose the register, and another one can hold a left-over position.
 * If there are several, the right one is that which the interpreter's code stores in the VM. */
static uintptr_t position_in(const struct gct_registers *interpreter,
                             const struct gct_guile_thread *thread)
{
    uint64_t candidates = 0;
    uint64_t holding_thread = 0;
    for (unsigned i = 0; i < GCT_REGISTER_COUNT; i++) {
        uint64_t bit = interpreter->known & PRESERVED_REGISTERS & GCT_REGISTER_BIT(i);
        if (bit && interpreter->values[i] == (uintptr_t)thread)
            holding_thread |= bit;
        else if (bit && is_bytecode(interpreter->values[i]))
            candidates |= bit;
    }
    if (__builtin_popcountll(candidates) > 1)
        candidates = gct_guile_stored_as_ip(interpreter->place, candidates, holding_thread);
    return candidates ? interpreter->values[__builtin_ctzll(candidates)] : 0;
}

struct gct_guile_interruption gct_guile_find_interruption(void *context,
                                                          const struct gct_frames *native,
                                                          const struct gct_guile_thread *thread)
{
    for (size_t i = 0; i < native->address_count; i++) {
        uintptr_t address = (uintptr_t)native->addresses[i];
        if (gct_guile_is_vm_entry(address)) {
            struct gct_registers interpreter;
            if (i == 0 || !unwind_to(context, i - 1, &interpreter))
                return (struct gct_guile_interruption){0, i};
            return (struct gct_guile_interruption){position_in(&interpreter, thread), i - 1};
        }
        if (gct_guile_is_generated(address))
            return (struct gct_guile_interruption){gct_guile_bytecode_near(address, i > 0), i};
    }
    return (struct gct_guile_interruption){0, native->address_count};
}
