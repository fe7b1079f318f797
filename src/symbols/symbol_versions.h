/* Distinguishes symbol versions from parts of names. A symbol table writes a version after an @, as
 * in memcpy@@GLIBC_2.14. But Crystal puts that character into names, as in *Job@Work#crunch, and
 * the linker then takes the rest for a version. We call that a false version. A real version is
 * always an identifier, because a version script requires that. */
#ifndef GCT_SYMBOLS_SYMBOL_VERSIONS_H
#define GCT_SYMBOLS_SYMBOL_VERSIONS_H

#include <gelf.h>
#include <glib.h>

/* Returns the false versions of the dynamic symbols, keyed by the symbol's value. Dynamic symbols,
 * which are all that a stripped file has, store the version apart from the name. The texts belong
 * to `elf`. */
GHashTable *gct_find_false_versions(Elf *elf);

/* Returns the name as its compiler wrote it, without a real version. `false_version` may be NULL.
 * The result is `symbol` itself, or else is kept in `texts`. */
const char *gct_whole_symbol_name(const char *symbol, const char *false_version,
                                  GStringChunk *texts);

#endif
