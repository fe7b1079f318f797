/* Lets a stack walk find out what each of Nix's native frames is evaluating.
 *
 * The frames themselves do not say, because an expression's address is seldom kept once its parts
 * have been read. So a hook runs before each `eval` method and before EvalState::callFunction. It
 * writes a note into a table that mirrors the stack, and jumps to the real function. The hook has
 * no frame and nothing runs on the way back, so the program uses exactly as much stack as before,
 * tail calls stay tail calls, and exceptions, coroutines and forks need no care.
 *
 * Notes are never erased. Each is stamped with the stack pointer and the return address of its
 * call, and any later call with the same two passes through a hook again. So a note whose stamp
 * fits a live frame is that frame's own. */
#ifndef GCT_NIX_NOTES_H
#define GCT_NIX_NOTES_H

#include "layout.h"

#include <stdbool.h>

enum gct_nix_activity {
    GCT_NIX_NO_NOTE,
    GCT_NIX_EVALUATING,      /* `address` is the expression */
    GCT_NIX_CALLING_LAMBDA,  /* `address` is the lambda, which is given `arguments` */
    GCT_NIX_CALLING_BUILTIN, /* `address` is the PrimOp, and the call involves nothing else */
    GCT_NIX_CALLING_OTHER
};

struct gct_nix_note {
    enum gct_nix_activity activity;
    uintptr_t address;
    unsigned arguments;
};

/* Takes the real functions from gct_nix_library. Returns false if there is no memory. */
bool gct_nix_prepare_notes(void);

/* These return the addresses of the hooks. The class must be an active one. */
uintptr_t gct_nix_eval_hook(enum gct_nix_class class);
uintptr_t gct_nix_call_hook(void);

/* Returns the note for a call that is under way. `sp` is the caller's stack pointer before it. */
struct gct_nix_note gct_nix_note_of(uintptr_t return_address, uintptr_t sp);

#endif
