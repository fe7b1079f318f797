/* Finds the bytecode from which Guile's JIT compiler made a piece of machine code. */
#ifndef GCT_GUILE_MACHINE_CODE_H
#define GCT_GUILE_MACHINE_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* Returns the address of a bytecode instruction of the procedure whose machine code contains
 * `address`, and as near to it as can be told. Returns 0 if it is not certain of the procedure, and
 * always on processors other than x86-64. `is_call` says that `address` is in a call of C
 * code. It may run in a signal handler. */
uintptr_t gct_guile_bytecode_near(uintptr_t address, bool is_call);

#endif
