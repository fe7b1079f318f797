/* Lists where a Crystal program's debug information says that its methods are declared. */
#ifndef GCT_SYMBOLS_CRYSTAL_METHODS_H
#define GCT_SYMBOLS_CRYSTAL_METHODS_H

#include "symbols/binary.h"
#include "symbols/crystal/source.h"

typedef struct gct_crystal_methods gct_crystal_methods;

/* `binary` must outlive the result. */
gct_crystal_methods *gct_crystal_methods_load(gct_binary *binary);
void gct_crystal_methods_free(gct_crystal_methods *methods);

/* Returns the paths of the files that have methods. The caller frees the list, but not the paths.
 */
GList *gct_crystal_files_with_methods(const gct_crystal_methods *methods);

/* Whether a method is declared after the line `first` of the file, and no later than `last`. */
bool gct_crystal_has_method_between(const gct_crystal_methods *methods, const char *path,
                                    unsigned first, unsigned last);

/* A gct_crystal_source_check that the methods are still at their lines. Dates cannot show this,
 * because copying or stripping an old binary makes it newer than its source. */
bool gct_crystal_source_has_methods(gct_crystal_sources *sources, const char *path, void *methods);

#endif
