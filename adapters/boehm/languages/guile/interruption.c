/* The VM's `ip` is of no use between allocations, because calls and returns do not update it. So
 * this file follows the native stack outwards to the VM. If it comes to machine code, that code
 * tells the position. If it comes to the interpreter, one of the registers does. */
#include "interruption.h"

#include "../reading.h"
#include "images.h"
#include "machine_code.h"
#include "procedures.h"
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

/* Returns the start of the procedure or stub that has this bytecode, or 0. */
static uintptr_t procedure_of(uintptr_t address)
{
    struct gct_guile_image *image = gct_guile_image_at(address);
    if (address % GCT_GUILE_CODE_BYTES != 0)
        return 0;
    if (gct_guile_has_code_at(image, address))
        return gct_guile_procedure_start(image, address);
    return image || gct_guile_stub_at(address) == GCT_GUILE_NO_STUB ? 0
                                                                    : gct_guile_stub_start(address);
}

/* The compiler that built Guile chose the register. Another one can hold a left-over position, so
 * this returns 0 if two of them are in different procedures. */
static uintptr_t position_in(const struct gct_registers *interpreter)
{
    uintptr_t position = 0;
    uintptr_t procedure = 0;
    for (unsigned i = 0; i < GCT_REGISTER_COUNT; i++) {
        bool is_candidate = interpreter->known & PRESERVED_REGISTERS & GCT_REGISTER_BIT(i);
        uintptr_t other = is_candidate ? procedure_of(interpreter->values[i]) : 0;
        if (other != 0 && procedure != 0 && other != procedure)
            return 0;
        if (other != 0 && procedure == 0) {
            procedure = other;
            position = interpreter->values[i];
        }
    }
    return position;
}

struct gct_guile_interruption gct_guile_find_interruption(void *context,
                                                          const struct gct_frames *native)
{
    for (size_t i = 0; i < native->address_count; i++) {
        uintptr_t address = (uintptr_t)native->addresses[i];
        if (gct_guile_is_vm_entry(address)) {
            struct gct_registers interpreter;
            if (i == 0 || !unwind_to(context, i - 1, &interpreter))
                return (struct gct_guile_interruption){0, i};
            return (struct gct_guile_interruption){position_in(&interpreter), i - 1};
        }
        if (gct_guile_is_generated(address))
            return (struct gct_guile_interruption){gct_guile_bytecode_near(address, i > 0), i};
    }
    return (struct gct_guile_interruption){0, native->address_count};
}
