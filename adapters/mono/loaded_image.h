/* Reads parts of an assembly as Mono has loaded it. The file on disk may since have been replaced
 * by a newer build, so it must not decide which symbols belong to the running code. */
#ifndef GCT_MONO_LOADED_IMAGE_H
#define GCT_MONO_LOADED_IMAGE_H

#include "statements.h"

#include <mono/metadata/image.h>

/* What an image says about its portable PDB. */
struct gct_mono_pdb_link {
    uint8_t id[GCT_MONO_PDB_ID_BYTES];
    struct gct_bytes embedded; /* the compressed file; bad if there is none */
};

/* Returns false if the image was not compiled with a portable PDB. */
bool gct_mono_find_pdb_link(MonoImage *image, struct gct_mono_pdb_link *link);

/* Returns the GCT_MONO_GUID_BYTES that identify this build of the image, or NULL. */
const uint8_t *gct_mono_module_guid(MonoImage *image);

struct gct_mono_method_body {
    struct gct_bytes il; /* bad if there is no such method */
    struct gct_bytes clauses;
    bool has_fat_clauses;
};

struct gct_mono_method_body gct_mono_body_of(MonoImage *image, uint32_t token);

/* Takes the next exception clause, and gives the IL offsets of its handler. Returns false if there
 * are no more. */
bool gct_mono_take_handler(struct gct_mono_method_body *body, uint32_t *start, uint32_t *size);

/* If `constructor` is the token of a state machine's constructor, this returns that of its
 * MoveNext. Otherwise it returns 0. Compilers turn iterators and async methods into state machines.
 */
uint32_t gct_mono_find_move_next(MonoImage *image, uint32_t constructor);

#endif
