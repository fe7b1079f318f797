/* The VM's `ip` is of no use between allocations, because calls and returns do not update it. So
 * this file follows the native stack outwards to the VM. If it comes to machine code, that code
 * tells the position. If it comes to the interpreter, one of the registers does. If it ends in C
 * code before either, `ip` is used, because the VM sets it before such a call. */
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

/* This early in its code, the interpreter has yet to load `ip` into a register. */
#define PROLOGUE_BYTES 48U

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

/* Whether `ip` is at the instruction that returns from the VM to C. It is left there only while a
 * call from C begins or ends, so it is then up to date. */
static bool is_at_halt(const struct gct_guile_vm *vm)
{
    return gct_guile_is_in_libguile(vm->ip) && gct_guile_stub_at(vm->ip) == GCT_GUILE_BUILT_IN;
}

/* Whether a frame cannot be that of an interpreter at work. Either its function has only begun, or
 * it has no room for the registers that the interpreter saves, as in an epilogue or a linker's
 * stub. */
static bool is_outside_bytecode(const struct gct_registers *frame)
{
    struct gct_readable_range known = {0};
    struct gct_registers caller = *frame;
    struct gct_unwind_row row;
    if (gct_find_unwind_row(frame->place, &row) != GCT_ROW_FOUND ||
        !gct_unwind_step(&row, &known, &caller))
        return false;
    uintptr_t bytes = caller.values[GCT_REGISTER_SP] - frame->values[GCT_REGISTER_SP];
    return frame->place - row.function < PROLOGUE_BYTES ||
           bytes <= (size_t)__builtin_popcountll(PRESERVED_REGISTERS) * sizeof(void *);
}

/* The native frame at `depth` is the VM's entry. Its callee is usually the interpreter. Otherwise
 * it is preparing a call for C code, as it does for each comparison of `sort`, and keeps `ip`
 * right. */
static struct gct_guile_interruption find_under_entry(void *context,
                                                      const struct gct_frames *native, size_t depth,
                                                      const struct gct_guile_thread *thread)
{
    uintptr_t callee = depth > 0 ? (uintptr_t)native->addresses[depth - 1] : 0;
    if (!gct_guile_is_in_libguile(callee))
        return (struct gct_guile_interruption){thread->vm.ip, depth};
    struct gct_registers frame;
    if (!unwind_to(context, depth - 1, &frame))
        return (struct gct_guile_interruption){0, depth};
    uintptr_t bytecode = position_in(&frame, thread);
    if (is_at_halt(&thread->vm) || (bytecode == 0 && is_outside_bytecode(&frame)))
        bytecode = thread->vm.ip;
    return (struct gct_guile_interruption){bytecode, depth - 1};
}

static uintptr_t position_in_machine_code(void *context, uintptr_t address, bool is_call,
                                          const struct gct_guile_thread *thread)
{
    uintptr_t bytecode = gct_guile_bytecode_near(address, is_call);
    if (bytecode != 0 || is_call)
        return bytecode;
    struct gct_registers frame;
    gct_registers_of_signal(context, &frame);
    return gct_guile_bytecode_after_trampoline(&frame, thread->vm.ip);
}

/* Whether a stack that does not reach the VM ends inside a call of C code, because it is too deep
 * or because that code has no unwind table. GMP's assembly code has none, and even the product of
 * two small integers runs it. The only calls for which the VM does not set `ip` are short ones, to
 * libguile itself and to libm, whose tables we can read wherever we know the registers. */
static bool ends_in_call(const struct gct_frames *native)
{
    if (native->address_count == 0 || PRESERVED_REGISTERS == 0)
        return false;
    uintptr_t outermost = (uintptr_t)native->addresses[native->address_count - 1];
    struct gct_unwind_row row;
    return native->address_count == GCT_MAX_FRAMES ||
           (!gct_guile_is_in_libguile(outermost) &&
            gct_find_unwind_row(outermost, &row) == GCT_ROW_MISSING);
}

struct gct_guile_interruption gct_guile_find_interruption(void *context,
                                                          const struct gct_frames *native,
                                                          const struct gct_guile_thread *thread)
{
    for (size_t i = 0; i < native->address_count; i++) {
        uintptr_t address = (uintptr_t)native->addresses[i];
        if (gct_guile_is_vm_entry(address))
            return find_under_entry(context, native, i, thread);
        if (gct_guile_is_generated(address))
            return (struct gct_guile_interruption){
                position_in_machine_code(context, address, i > 0, thread), i};
    }
    return (struct gct_guile_interruption){ends_in_call(native) ? thread->vm.ip : 0,
                                           native->address_count};
}
