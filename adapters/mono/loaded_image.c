/* Reads the debug directory and the method bodies of an image; see loaded_image.h. The layouts are
 * those of ECMA-335, partition II, section 25, and of dotnet/runtime's PE-COFF.md. */
#include "loaded_image.h"

#include <fcntl.h>
#include <mono/metadata/blob.h>
#include <mono/metadata/metadata.h>
#include <mono/metadata/row-indexes.h>
#include <mono/metadata/tokentype.h>
#include <unistd.h>

#define HEADER_BYTES 1024
#define PE_OFFSET_AT 0x3cU
#define OPTIONAL_HEADER_AT 24U
#define MAGIC_64_BITS 0x20bU
#define DEBUG_DIRECTORY_AT_32_BITS 144U
#define DEBUG_DIRECTORY_AT_64_BITS 160U

/* The offsets of the fields of an entry in the debug directory. */
enum {
    ENTRY_STAMP = 4,
    ENTRY_MINOR_VERSION = 10,
    ENTRY_KIND = 12,
    ENTRY_SIZE = 16,
    ENTRY_ADDRESS = 20,
    ENTRY_BYTES = 28
};
enum { KIND_CODEVIEW = 2, KIND_EMBEDDED_PDB = 17 };
#define PORTABLE_VERSION 0x504dU

#define BODY_FORMAT 3U
#define TINY_BODY 2U
#define HAS_SECTIONS 8U
#define FAT_HEADER_BYTES 12U
#define SECTION_HEADER_BYTES 4U
#define FAT_SECTION 0x40U

/* `address` is relative to the image's base. Mono maps only what lies within the file. */
static struct gct_bytes image_bytes(MonoImage *image, uint32_t address, uint32_t size)
{
    if (size == 0 || size > UINT32_MAX - address)
        return GCT_BAD_BYTES;
    const char *first = mono_image_rva_map(image, address);
    const char *last = mono_image_rva_map(image, address + size - 1);
    if (!first || !last || (uintptr_t)last - (uintptr_t)first != size - 1)
        return GCT_BAD_BYTES;
    return (struct gct_bytes){(const uint8_t *)first, size, false};
}

/* Mono's API does not show the image's headers, so the directory's address has to come from the
 * file. If that is a different build, the address leads to no valid entry, or to the right ones. */
static struct gct_bytes find_debug_directory(MonoImage *image)
{
    int file = open(mono_image_get_filename(image), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return GCT_BAD_BYTES;
    uint8_t start[HEADER_BYTES];
    ssize_t size = pread(file, start, sizeof start, 0);
    close(file);
    struct gct_bytes headers = {start, size > 0 ? (size_t)size : 0, false};
    headers = gct_bytes_from(headers, gct_number_at(headers, PE_OFFSET_AT, 4));
    headers = gct_bytes_from(headers, OPTIONAL_HEADER_AT);
    uint64_t at = gct_number_at(headers, 0, 2) == MAGIC_64_BITS ? DEBUG_DIRECTORY_AT_64_BITS
                                                                : DEBUG_DIRECTORY_AT_32_BITS;
    return image_bytes(image, gct_number_at(headers, at, 4), gct_number_at(headers, at + 4, 4));
}

bool gct_mono_find_pdb_link(MonoImage *image, struct gct_mono_pdb_link *link)
{
    bool is_found = false;
    link->embedded = GCT_BAD_BYTES;
    for (struct gct_bytes directory = find_debug_directory(image); directory.left >= ENTRY_BYTES;) {
        struct gct_bytes entry = gct_take_bytes(&directory, ENTRY_BYTES);
        uint32_t kind = gct_number_at(entry, ENTRY_KIND, 4);
        struct gct_bytes data = image_bytes(image, gct_number_at(entry, ENTRY_ADDRESS, 4),
                                            gct_number_at(entry, ENTRY_SIZE, 4));
        if (kind == KIND_EMBEDDED_PDB && gct_take_expected(&data, "MPDB", 4))
            link->embedded = data;
        if (kind == KIND_CODEVIEW &&
            gct_number_at(entry, ENTRY_MINOR_VERSION, 2) == PORTABLE_VERSION &&
            gct_take_expected(&data, "RSDS", 4) && data.left >= GCT_MONO_GUID_BYTES) {
            memcpy(link->id, data.next, GCT_MONO_GUID_BYTES);
            memcpy(link->id + GCT_MONO_GUID_BYTES, entry.next + ENTRY_STAMP,
                   GCT_MONO_PDB_ID_BYTES - GCT_MONO_GUID_BYTES);
            is_found = true;
        }
    }
    return is_found;
}

/* Returns 0 if the table has no such row. Rows are counted from 1. */
static uint32_t table_cell(MonoImage *image, int table, uint32_t row, unsigned column)
{
    const MonoTableInfo *rows = mono_image_get_table_info(image, table);
    if (row == 0 || row > (uint32_t)mono_table_info_get_rows(rows))
        return 0;
    return mono_metadata_decode_row_col(rows, (int)row - 1, column);
}

const uint8_t *gct_mono_module_guid(MonoImage *image)
{
    uint32_t index = table_cell(image, MONO_TABLE_MODULE, 1, MONO_MODULE_MVID);
    return index > 0 ? (const uint8_t *)mono_metadata_guid_heap(image, index) : NULL;
}

/* The clauses are in a section after the IL, which begins with its kind and its size. */
static void find_clauses(MonoImage *image, uint32_t end_of_il, struct gct_mono_method_body *body)
{
    uint32_t address = (end_of_il + 3) / 4 * 4;
    struct gct_bytes header = image_bytes(image, address, SECTION_HEADER_BYTES);
    body->has_fat_clauses = gct_take_byte(&header) & FAT_SECTION;
    uint32_t size = gct_take_number(&header, body->has_fat_clauses ? 3 : 1);
    body->clauses = gct_bytes_from(image_bytes(image, address, size), SECTION_HEADER_BYTES);
}

/* mono_method_get_header would also load the types of the method's variables. */
struct gct_mono_method_body gct_mono_body_of(MonoImage *image, uint32_t token)
{
    struct gct_mono_method_body body = {.il = GCT_BAD_BYTES};
    if (mono_metadata_token_code(token) != MONO_TOKEN_METHOD_DEF)
        return body;
    uint32_t address =
        table_cell(image, MONO_TABLE_METHOD, mono_metadata_token_index(token), MONO_METHOD_RVA);
    uint32_t flags = gct_number_at(image_bytes(image, address, 1), 0, 1);
    if ((flags & BODY_FORMAT) == TINY_BODY) {
        body.il = image_bytes(image, address + 1, flags >> 2);
        return body;
    }
    uint32_t size = gct_number_at(image_bytes(image, address, FAT_HEADER_BYTES), 4, 4);
    body.il = image_bytes(image, address + FAT_HEADER_BYTES, size);
    if (flags & HAS_SECTIONS)
        find_clauses(image, address + FAT_HEADER_BYTES + size, &body);
    return body;
}

/* A clause has its kind, the protected range, the handler, and a type or a filter. */
bool gct_mono_take_handler(struct gct_mono_method_body *body, uint32_t *start, uint32_t *size)
{
    bool is_fat = body->has_fat_clauses;
    gct_take_bytes(&body->clauses, is_fat ? 12 : 5);
    *start = gct_take_number(&body->clauses, is_fat ? 4 : 2);
    *size = gct_take_number(&body->clauses, is_fat ? 4 : 1);
    return !gct_take_bytes(&body->clauses, 4).is_bad;
}

/* Returns the row of the type that has this constructor, or 0 if another image defines it. The
 * constructor of a generic type is a reference, whose parent is the signature of an instance. */
static uint32_t type_of_constructor(MonoImage *image, uint32_t token)
{
    if (mono_metadata_token_code(token) == MONO_TOKEN_METHOD_DEF)
        return mono_metadata_typedef_from_method(image, token);
    uint32_t parent = mono_metadata_token_code(token) == MONO_TOKEN_MEMBER_REF
                          ? table_cell(image, MONO_TABLE_MEMBERREF,
                                       mono_metadata_token_index(token), MONO_MEMBERREF_CLASS)
                          : 0;
    if ((parent & MONO_MEMBERREF_PARENT_MASK) != MONO_MEMBERREF_PARENT_TYPESPEC)
        return 0;
    const char *signature = mono_metadata_blob_heap(
        image, table_cell(image, MONO_TABLE_TYPESPEC, parent >> MONO_MEMBERREF_PARENT_BITS,
                          MONO_TYPESPEC_SIGNATURE));
    if (mono_metadata_decode_blob_size(signature, &signature) < 3 ||
        signature[0] != MONO_TYPE_GENERICINST)
        return 0;
    uint32_t type = mono_metadata_decode_value(signature + 2, NULL);
    return (type & MONO_TYPEDEFORREF_MASK) == MONO_TYPEDEFORREF_TYPEDEF
               ? type >> MONO_TYPEDEFORREF_BITS
               : 0;
}

static const char *text_cell(MonoImage *image, int table, uint32_t row, unsigned column)
{
    return mono_metadata_string_heap(image, table_cell(image, table, row, column));
}

uint32_t gct_mono_find_move_next(MonoImage *image, uint32_t constructor)
{
    uint32_t type = type_of_constructor(image, constructor);
    if (*text_cell(image, MONO_TABLE_TYPEDEF, type, MONO_TYPEDEF_NAME) != '<')
        return 0;
    /* A type's methods end where those of the next begin, or with the table. */
    uint32_t end = table_cell(image, MONO_TABLE_TYPEDEF, type + 1, MONO_TYPEDEF_METHOD_LIST);
    for (uint32_t row = table_cell(image, MONO_TABLE_TYPEDEF, type, MONO_TYPEDEF_METHOD_LIST);
         row != end; row++) {
        const char *name = text_cell(image, MONO_TABLE_METHOD, row, MONO_METHOD_NAME);
        if (*name == '\0')
            break;
        if (strcmp(name, "MoveNext") == 0)
            return MONO_TOKEN_METHOD_DEF | row;
    }
    return 0;
}
