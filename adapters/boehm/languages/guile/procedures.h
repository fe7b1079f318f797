/* Names the code at an address in an image: its procedure, its file and its line.
 *
 * Every function here may run in a signal handler or with the world stopped. `address` must be in
 * the image's bytecode. */
#ifndef GCT_GUILE_PROCEDURES_H
#define GCT_GUILE_PROCEDURES_H

#include "../language.h"
#include "images.h"

enum {
    GCT_GUILE_IS_PROGRAM = 1, /* the code is the user's */
    GCT_GUILE_IS_INLINED = 2, /* the compiler copied it here from another definition */
};

struct gct_guile_code {
    /* The same for all instructions of one line of a procedure. It is 0 in a procedure that only
     * looks up an imported name, which stacks leave out. */
    uintptr_t address;
    unsigned flags;
};

/* The result is cached, so that a walk can ask for every frame. */
struct gct_guile_code gct_guile_code_at(struct gct_guile_image *image, uintptr_t address);

static inline unsigned gct_guile_code_flags(struct gct_guile_image *image, uintptr_t address)
{
    return gct_guile_code_at(image, address).flags;
}

/* `frame` must be empty. For inlined code, this describes the definition that it came from. */
void gct_guile_describe_code(struct gct_guile_image *image, uintptr_t address,
                             struct gct_language_frame *frame);

/* Describes the procedure that holds the address, without a line. `frame` must be empty. */
void gct_guile_describe_procedure(struct gct_guile_image *image, uintptr_t address,
                                  struct gct_language_frame *frame);

/* Returns the address at which the procedure begins, or 0. */
uintptr_t gct_guile_procedure_start(struct gct_guile_image *image, uintptr_t address);

#endif
