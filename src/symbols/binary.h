/* Reads the symbols and debug information of one executable or shared library, through libdw. A
 * position in it is an offset from the address at which its ELF header is mapped, which is the
 * `addr` of a native_module event. */
#ifndef GCT_SYMBOLS_BINARY_H
#define GCT_SYMBOLS_BINARY_H

#include "symbols/mapping.h"
#include "symbols/source_place.h"

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct gct_binary gct_binary;

struct gct_symbol {
    uint64_t offset; /* first, because symbols are searched by it */
    uint64_t size;
    const char *name; /* without a version; valid until the binary is closed */
    /* The source or object file of a static symbol, or NULL. Equal pointers mean the same file. */
    const char *object;
};

/* Opens the mapping's file if it has the mapping's build id, or failing that its fingerprint.
 * Otherwise it returns NULL, and sets `error` to the errno value if the file could not be opened,
 * or to 0 if it is a different one. */
gct_binary *gct_binary_open(const struct gct_mapping *mapping, int *error);
/* Opens the first of these paths that leads to the mapping's file, or returns NULL. */
gct_binary *gct_binary_open_any(const struct gct_mapping *mapping, const GPtrArray *paths);
void gct_binary_close(gct_binary *binary);

/* Whether the file has been written to since it was opened, as by cp. The binary maps the file, so
 * any further look-up could then give wrong names or crash. */
bool gct_binary_is_stale(const gct_binary *binary);

/* Whether the binary was opened for a mapping with the same path and identity. */
bool gct_binary_is_file_of(const gct_binary *binary, const struct gct_mapping *mapping);

/* Returns the mapping's path. Another file may be there now, so do not open it. */
const char *gct_binary_path(const gct_binary *binary);
struct timespec gct_binary_modified(const gct_binary *binary);
/* Returns the whole file, or NULL. */
const char *gct_binary_contents(const gct_binary *binary, size_t *size);

/* These return every struct gct_symbol of the sort, in the order of their offsets. */
const GArray *gct_binary_functions(const gct_binary *binary);
const GArray *gct_binary_variables(const gct_binary *binary);

/* Returns how many functions start at `offset` or before it. */
size_t gct_binary_functions_up_to(const gct_binary *binary, uint64_t offset);

/* Returns NULL if the binary defines no function of this name. */
const struct gct_symbol *gct_binary_function_named(gct_binary *binary, const char *name);

/* These return the symbol that contains `offset`, or NULL. They do not fall back on the nearest
 * symbol, because most functions in a stripped file have none. `binary` may be NULL. */
const struct gct_symbol *gct_binary_function_at(const gct_binary *binary, uint64_t offset);
const struct gct_symbol *gct_binary_variable_at(const gct_binary *binary, uint64_t offset);

/* Returns the names of all functions that start where `function` does, which must be a result of
 * gct_binary_function_at. The caller frees the array, but not the names. */
GPtrArray *gct_binary_names_of(const gct_binary *binary, const struct gct_symbol *function);

/* Returns the `object` of the static functions on both sides of `offset`, or NULL if they differ.
 */
const char *gct_binary_object_at(const gct_binary *binary, uint64_t offset);

/* Returns the file's contents at `offset`, or NULL unless it has all `size` bytes. */
const uint8_t *gct_binary_bytes(const gct_binary *binary, uint64_t offset, uint64_t size);

/* Returns the debug information, or NULL. An offset plus `*header_address` is an address in it. */
Dwarf *gct_binary_dwarf(gct_binary *binary, uint64_t *header_address);

/* Appends what gct_debug_info_find finds for the instruction at `offset`. */
void gct_binary_source_at(gct_binary *binary, uint64_t offset, GArray *places);

bool gct_binary_is_stripped(const gct_binary *binary);

/* These return the name of a debug file or a .dwo file that a look-up has missed, or NULL. */
const char *gct_binary_missing_debug_file(const gct_binary *binary);
const char *gct_binary_missing_split_file(const gct_binary *binary);

#endif
