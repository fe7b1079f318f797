/* Finds and reads the symbols of an assembly: a portable PDB that is embedded in it or lies beside
 * it, or an .mdb file beside it.
 *
 * Mono can read these itself, but only once its debugging support is on. That would put lines into
 * the program's own stack traces, and Mono warns of a stale file and may crash on a damaged one. */
#ifndef GCT_MONO_SYMBOL_FILE_H
#define GCT_MONO_SYMBOL_FILE_H

#include "statements.h"

#include <mono/metadata/image.h>

typedef struct gct_mono_symbols gct_mono_symbols;

/* Returns NULL if there are no symbols for exactly this build of the image. */
gct_mono_symbols *gct_mono_open_symbols(MonoImage *image);
void gct_mono_close_symbols(gct_mono_symbols *symbols);

/* Any number of threads may call these two at once. The first returns false if the method's
 * statements are damaged. The second returns a text that lasts as long as `symbols`, or NULL. */
bool gct_mono_read_statements(const gct_mono_symbols *symbols, uint32_t token,
                              gct_mono_statement_sink *sink, void *data);
const char *gct_mono_document_path(gct_mono_symbols *symbols, uint32_t document);

#endif
