/* One executable file, through libdw. Places in it are offsets from where its ELF header is
 * mapped, which is the `addr` of a native_module. */
#ifndef GCT_SYMBOLS_BINARY_H
#define GCT_SYMBOLS_BINARY_H

#include "symbols/source_place.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct gct_binary gct_binary;

struct gct_symbol {
    uint64_t offset;
    uint64_t size;
    const char *name; /* without a version; valid until the binary is closed */
};

/* NULL unless `path` is the very build that `build_id` identifies, in hex. `error` is then the
 * errno value if the file could not be opened, and 0 if it is another. Separate debug files are
 * found by build id, on this machine only. */
gct_binary *gct_binary_open(const char *path, const char *build_id, int *error);
void gct_binary_close(gct_binary *binary);

/* The function that holds `offset`, never just the nearest: most of a stripped file has none. */
bool gct_binary_function_at(const gct_binary *binary, uint64_t offset, struct gct_symbol *function);
bool gct_binary_variable_at(const gct_binary *binary, uint64_t offset, struct gct_symbol *variable);

/* The names of all functions whose code is that of `function`, to be freed as an array. */
GPtrArray *gct_binary_names_of(const gct_binary *binary, const struct gct_symbol *function);

/* As gct_find_source_places. */
GArray *gct_binary_source_at(const gct_binary *binary, uint64_t offset);

#endif
