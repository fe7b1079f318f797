/* Recognises the bytecode that is in no image. Guile makes a short stub for each primitive, which
 * is a procedure written in C, and for a few built-in procedures such as `apply`. These functions
 * may run in a signal handler, and accept any address. */
#ifndef GCT_GUILE_STUBS_H
#define GCT_GUILE_STUBS_H

#include "../language.h"

enum gct_guile_stub {
    GCT_GUILE_NO_STUB,
    GCT_GUILE_BUILT_IN,  /* it only passes control on */
    GCT_GUILE_PRIMITIVE, /* it calls a function of libguile */
    GCT_GUILE_EXTENSION, /* it calls a function of the program or of another library */
};

enum gct_guile_stub gct_guile_stub_at(uintptr_t address);

/* A quick test, which may be false for a stub that was not asked about recently. */
bool gct_guile_is_known_stub(uintptr_t address);

/* Returns the address at which the stub begins, or 0. */
uintptr_t gct_guile_stub_start(uintptr_t address);

/* Describes a primitive or an extension. `frame` must be empty. */
void gct_guile_describe_stub(uintptr_t address, struct gct_language_frame *frame);

#endif
