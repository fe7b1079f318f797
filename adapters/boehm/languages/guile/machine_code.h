/* Reads machine code, from the JIT compiler or in the interpreter, to find the bytecode that it is
 * running. */
#ifndef GCT_GUILE_MACHINE_CODE_H
#define GCT_GUILE_MACHINE_CODE_H

#include "../../registers.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns the address of a bytecode instruction of the procedure whose machine code contains
 * `address`, and as near to it as can be told. Returns 0 if it is not certain of the procedure, and
 * always on processors other than x86-64. `is_call` says that `address` is in a call of C
 * code. It may run in a signal handler. */
uintptr_t gct_guile_bytecode_near(uintptr_t address, bool is_call);

/* Returns the bytecode that is to run next, if `frame` was interrupted in one of the trampolines
 * between the interpreter and machine code, or else 0. `ip` is the VM's. It too works only on
 * x86-64, and may run in a signal handler. */
uintptr_t gct_guile_bytecode_after_trampoline(const struct gct_registers *frame, uintptr_t ip);

/* Returns the one of `candidates` that the code around `address` most often stores as the `ip` of
 * the thread in one of `threads`, or 0 if none stands out. All three are sets of GCT_REGISTER_BIT.
 * It too works only on x86-64, and may run in a signal handler. */
uint64_t gct_guile_stored_as_ip(uintptr_t address, uint64_t candidates, uint64_t threads);

#endif
