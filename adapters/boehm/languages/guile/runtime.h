/* Finds libguile in the process, checks its version and its layout, and finds each thread's VM. */
#ifndef GCT_GUILE_RUNTIME_H
#define GCT_GUILE_RUNTIME_H

#include "../language.h"
#include "layout.h"

/* The `recognise` hook of the module. */
bool gct_guile_recognise(struct gct_language_runtime *runtime);

/* Call this from inside Guile, whenever it has loaded an image. The first call finishes the checks,
 * and reports a problem if they fail. Returns whether Guile can be read. */
bool gct_guile_confirm(void);

/* The functions below may run in a signal handler. */

/* Whether Guile is still setting itself up, and has not yet made its modules. */
bool gct_guile_is_starting(void);

/* Whether the checks have passed. */
bool gct_guile_is_confirmed(void);

/* Returns NULL if the calling thread has not entered Guile, or the checks have not passed. */
const struct gct_guile_thread *gct_guile_current_thread(void);

/* Returns the variable `%load-path`, or 0. */
uintptr_t gct_guile_load_path(void);

bool gct_guile_is_in_libguile(uintptr_t address);

/* Whether a native address is in scm_call_n, the only function that starts the interpreter. */
bool gct_guile_is_vm_entry(uintptr_t address);

/* The `cause_of_request` hook of the module. */
enum gct_pause_cause gct_guile_cause_of_request(const uint64_t *calls, size_t count);

/* Return the symbol and the C function of the primitive whose subr-call instruction is at `call`.
 * Guile aborts if that is any other instruction's address. */
uintptr_t gct_guile_primitive_name(uintptr_t call);
uintptr_t gct_guile_primitive_function(uintptr_t call);

#endif
