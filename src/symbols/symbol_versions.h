/* A symbol table writes a version after the name, as in memcpy@@GLIBC_2.14. But Crystal puts that
 * character into names, as in *Job@Work#crunch, and the linker then takes the rest for a version. A
 * real version is told apart by being an identifier, as a version script requires. */
#ifndef GCT_SYMBOLS_SYMBOL_VERSIONS_H
#define GCT_SYMBOLS_SYMBOL_VERSIONS_H

#include <gelf.h>
#include <glib.h>

/* The dynamic symbols, which are all that a stripped file has, keep the version apart from the
 * name. This returns the false versions among them, by the symbol's value. The texts belong to
 * `elf`. */
GHashTable *gct_find_false_versions(Elf *elf);

/* Returns the name as its compiler wrote it, without a real version. `false_version` may be NULL.
 * The result is `symbol` itself, or else is kept in `texts`. */
const char *gct_whole_symbol_name(const char *symbol, const char *false_version,
                                  GStringChunk *texts);

#endif
