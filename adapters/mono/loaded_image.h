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

/* Returns the IL of the method with this token. It is bad if there is no such method. */
struct gct_bytes gct_mono_method_il(MonoImage *image, uint32_t token);

#endif
