/* Loads the symbol file of an assembly into memory; see symbol_file.h. It is copied and not mapped,
 * because a compiler that rewrote a mapped file would crash the program with SIGBUS. */
#include "symbol_file.h"

#include "loaded_image.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#define MAX_FILE_BYTES (256U << 20)

struct gct_mono_symbols {
    uint8_t *contents;
    struct gct_mono_symbol_tables tables;
    char *_Atomic *paths; /* by document; NULL until it is needed */
};

/* These two set `contents` to memory that the caller must free, even if the result is bad. */
static struct gct_bytes read_file(const char *path, uint8_t **contents)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return GCT_BAD_BYTES;
    struct stat status;
    size_t size = 0;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_FILE_BYTES)
        size = (size_t)status.st_size;
    *contents = size > 0 ? malloc(size) : NULL;
    size_t done = 0;
    for (ssize_t got = 0;
         *contents && done < size && (got = read(file, *contents + done, size - done)) > 0;)
        done += (size_t)got;
    close(file);
    return done > 0 ? (struct gct_bytes){*contents, done, false} : GCT_BAD_BYTES;
}

/* Few programs need zlib for this, so the module does not link it. */
static struct gct_bytes decompress(struct gct_bytes packed, uint8_t **contents)
{
    uint32_t size = gct_take_number(&packed, 4);
    void *zlib = size > 0 && size <= MAX_FILE_BYTES ? dlopen("libz.so.1", RTLD_NOW) : NULL;
    if (!zlib)
        return GCT_BAD_BYTES;
    __typeof__(inflateInit2_) *begin = NULL;
    __typeof__(inflate) *run = NULL;
    __typeof__(inflateEnd) *end = NULL;
    *(void **)&begin = dlsym(zlib, "inflateInit2_");
    *(void **)&run = dlsym(zlib, "inflate");
    *(void **)&end = dlsym(zlib, "inflateEnd");
    *contents = malloc(size);
    z_stream stream = {.next_in = packed.next,
                       .avail_in = (uInt)packed.left,
                       .next_out = *contents,
                       .avail_out = size};
    bool is_whole = false;
    if (*contents && begin && run && end &&
        begin(&stream, -MAX_WBITS, ZLIB_VERSION, (int)sizeof stream) == Z_OK) {
        is_whole = run(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
        end(&stream);
    }
    dlclose(zlib);
    return is_whole ? (struct gct_bytes){*contents, size, false} : GCT_BAD_BYTES;
}

/* Reads the file whose path is the first `length` bytes of `assembly` and then `suffix`. */
static struct gct_bytes read_beside(const char *assembly, size_t length, const char *suffix,
                                    uint8_t **contents)
{
    char *path = NULL;
    if (asprintf(&path, "%.*s%s", (int)length, assembly, suffix) < 0)
        return GCT_BAD_BYTES;
    struct gct_bytes file = read_file(path, contents);
    free(path);
    return file;
}

static bool load_pdb(MonoImage *image, gct_mono_symbols *symbols)
{
    struct gct_mono_pdb_link link;
    if (!gct_mono_find_pdb_link(image, &link))
        return false;
    const char *assembly = mono_image_get_filename(image);
    const char *dot = strrchr(assembly, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - assembly) : strlen(assembly);
    struct gct_bytes file = link.embedded.is_bad
                                ? read_beside(assembly, stem, ".pdb", &symbols->contents)
                                : decompress(link.embedded, &symbols->contents);
    return gct_mono_parse_pdb(file, link.id, &symbols->tables);
}

static bool load_mdb(MonoImage *image, gct_mono_symbols *symbols)
{
    const char *assembly = mono_image_get_filename(image);
    const uint8_t *guid = gct_mono_module_guid(image);
    return guid &&
           gct_mono_parse_mdb(read_beside(assembly, strlen(assembly), ".mdb", &symbols->contents),
                              guid, &symbols->tables);
}

static gct_mono_symbols *open_with(MonoImage *image, bool (*load)(MonoImage *, gct_mono_symbols *))
{
    gct_mono_symbols *symbols = calloc(1, sizeof *symbols);
    if (symbols && load(image, symbols) && symbols->tables.document_count > 0)
        symbols->paths = calloc(symbols->tables.document_count, sizeof *symbols->paths);
    if (symbols && symbols->paths)
        return symbols;
    gct_mono_close_symbols(symbols);
    return NULL;
}

gct_mono_symbols *gct_mono_open_symbols(MonoImage *image)
{
    gct_mono_symbols *symbols = open_with(image, load_pdb);
    return symbols ? symbols : open_with(image, load_mdb);
}

void gct_mono_close_symbols(gct_mono_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; symbols->paths && i < symbols->tables.document_count; i++)
        free(atomic_load(&symbols->paths[i]));
    free((void *)symbols->paths);
    free(symbols->contents);
    free(symbols);
}

bool gct_mono_read_statements(const gct_mono_symbols *symbols, uint32_t token,
                              gct_mono_statement_sink *sink, void *data)
{
    return symbols->tables.read_statements(&symbols->tables, token, sink, data);
}

static char *copy_path(const struct gct_mono_symbol_tables *tables, uint32_t document)
{
    char *buffer = malloc(PATH_MAX);
    size_t length = buffer ? tables->read_path(tables, document, buffer, PATH_MAX) : 0;
    char *path = length > 0 && !memchr(buffer, '\0', length) ? strndup(buffer, length) : NULL;
    free(buffer);
    return path;
}

const char *gct_mono_document_path(gct_mono_symbols *symbols, uint32_t document)
{
    if (document == 0 || document > symbols->tables.document_count)
        return NULL;
    char *_Atomic *slot = &symbols->paths[document - 1];
    char *known = atomic_load(slot);
    if (known)
        return known;
    char *path = copy_path(&symbols->tables, document);
    if (atomic_compare_exchange_strong(slot, &known, path))
        return path;
    free(path);
    return known;
}
