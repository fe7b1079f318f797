/* What the readers of the two formats of symbol file have in common. A symbol file divides the IL
 * of each method into statements, and gives the document and the line of each. Its bytes cannot be
 * trusted, and nothing here calls Mono. */
#ifndef GCT_MONO_STATEMENTS_H
#define GCT_MONO_STATEMENTS_H

#include "../common/bytes.h"

#define GCT_MONO_GUID_BYTES 16U
#define GCT_MONO_PDB_ID_BYTES 20U

/* Neither format has a real line from this number on. Both use it for code that has no line. */
#define GCT_MONO_HIDDEN_LINE 0xfeefeeU

/* A statement lasts until the next one begins. */
struct gct_mono_statement {
    uint32_t il_offset;
    uint32_t line;
    uint32_t document; /* counted from 1 */
};

/* Takes the statements of a method in turn, and returns false to end the reading as a failure. */
typedef bool gct_mono_statement_sink(struct gct_mono_statement statement, void *data);

/* The parts of a symbol file, and the functions that read its format. */
struct gct_mono_symbol_tables {
    struct gct_bytes methods;
    struct gct_bytes documents;
    struct gct_bytes heap; /* what the offsets in those two tables refer to */
    uint32_t document_count;
    unsigned heap_offset_bytes;

    /* Returns false if the method's statements are damaged. A method may have none. */
    bool (*read_statements)(const struct gct_mono_symbol_tables *tables, uint32_t token,
                            gct_mono_statement_sink *sink, void *data);
    /* Copies the document's path, with no terminator. Returns its length, or 0 if the path is
     * damaged or does not fit. */
    size_t (*read_path)(const struct gct_mono_symbol_tables *tables, uint32_t document, char *path,
                        size_t capacity);
};

/* These return false unless the file has their format and belongs to the module with this id. */
bool gct_mono_parse_mdb(struct gct_bytes file, const uint8_t module_guid[GCT_MONO_GUID_BYTES],
                        struct gct_mono_symbol_tables *tables);
bool gct_mono_parse_pdb(struct gct_bytes file, const uint8_t id[GCT_MONO_PDB_ID_BYTES],
                        struct gct_mono_symbol_tables *tables);

#endif
