/* Reads portable PDB files, which Roslyn writes. They are metadata as in ECMA-335, partition II,
 * section 24, with the tables that dotnet/runtime specifies in PortablePdb-Metadata.md. Only the
 * first two tables are needed: Document and MethodDebugInformation. */
#include "statements.h"

#define DOCUMENT_TABLE 0x30U
#define METHOD_TABLE 0x31U
#define TABLES 64U

#define HAS_WIDE_GUIDS 2U
#define HAS_WIDE_BLOBS 4U
#define ROW_OF_TOKEN 0xffffffU

/* Takes a compressed number, and sets `bits` to how many bits its form has room for. */
static uint32_t take_compressed(struct gct_bytes *bytes, unsigned *bits)
{
    uint32_t number = gct_take_byte(bytes);
    if (number >= 0xe0)
        *bytes = GCT_BAD_BYTES;
    unsigned further_bytes = number < 0x80 ? 0 : number < 0xc0 ? 1 : 3;
    for (unsigned i = 0; i < further_bytes; i++)
        number = number << 8 | gct_take_byte(bytes);
    *bits = further_bytes == 0 ? 7 : further_bytes == 1 ? 14 : 29;
    return number & ((1U << *bits) - 1);
}

static uint32_t take_unsigned(struct gct_bytes *bytes)
{
    unsigned bits = 0;
    return take_compressed(bytes, &bits);
}

/* The sign is in the lowest bit. A negative result wraps around. */
static uint32_t take_signed(struct gct_bytes *bytes)
{
    unsigned bits = 0;
    uint32_t number = take_compressed(bytes, &bits);
    return (number >> 1) - ((number & 1) << (bits - 1));
}

static struct gct_bytes blob_at(const struct gct_mono_symbol_tables *tables, uint32_t offset)
{
    struct gct_bytes bytes = gct_bytes_from(tables->heap, offset);
    return gct_take_bytes(&bytes, take_unsigned(&bytes));
}

static unsigned document_number_bytes(const struct gct_mono_symbol_tables *tables)
{
    return tables->document_count > UINT16_MAX ? 4 : 2;
}

/* Takes the range of text of a sequence point, and returns its first line. `last_line` is that of
 * the previous point that had a line, or 0. */
static uint32_t take_line(struct gct_bytes *points, uint32_t *last_line)
{
    uint32_t height = take_unsigned(points);
    uint32_t width = take_unsigned(points); /* its sign does not matter here */
    if (height == 0 && width == 0)
        return GCT_MONO_HIDDEN_LINE;
    *last_line += *last_line == 0 ? take_unsigned(points) : take_signed(points);
    take_unsigned(points); /* the column */
    return *last_line;
}

static bool read_statements(const struct gct_mono_symbol_tables *tables, uint32_t token,
                            gct_mono_statement_sink *sink, void *data)
{
    uint64_t row_bytes = document_number_bytes(tables) + tables->heap_offset_bytes;
    struct gct_bytes row =
        gct_bytes_at(tables->methods, ((token & ROW_OF_TOKEN) - 1) * row_bytes, row_bytes);
    struct gct_mono_statement statement = {
        .document = gct_take_number(&row, document_number_bytes(tables))};
    uint32_t offset = gct_take_number(&row, tables->heap_offset_bytes);
    if (offset == 0)
        return true;
    struct gct_bytes points = blob_at(tables, offset);
    take_unsigned(&points); /* the signature of the local variables */
    if (statement.document == 0)
        statement.document = take_unsigned(&points);
    uint32_t last_line = 0;
    for (bool is_first = true; points.left > 0; is_first = false) {
        uint32_t step = take_unsigned(&points);
        if (step == 0 && !is_first) {
            statement.document = take_unsigned(&points);
            continue;
        }
        statement.il_offset += step;
        statement.line = take_line(&points, &last_line);
        if (points.is_bad || !sink(statement, data))
            return false;
    }
    return !points.is_bad;
}

/* A path is stored as a separator, which may be 0 for none, and the blobs that lie between. */
static size_t read_path(const struct gct_mono_symbol_tables *tables, uint32_t document, char *path,
                        size_t capacity)
{
    uint64_t row_bytes = tables->documents.left / tables->document_count;
    struct gct_bytes parts =
        blob_at(tables, gct_number_at(tables->documents, (document - 1) * row_bytes,
                                      tables->heap_offset_bytes));
    char separator = (char)gct_take_byte(&parts);
    size_t length = 0;
    while (parts.left > 0) {
        struct gct_bytes part = blob_at(tables, take_unsigned(&parts));
        if (parts.is_bad || part.is_bad || part.left >= capacity - length)
            return 0;
        memcpy(path + length, part.next, part.left);
        length += part.left;
        if (separator && parts.left > 0)
            path[length++] = separator;
    }
    return length;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

static struct gct_bytes find_stream(struct gct_bytes file, const char *wanted)
{
    struct gct_bytes root = file;
    if (!gct_take_expected(&root, "BSJB", 4))
        return GCT_BAD_BYTES;
    gct_take_bytes(&root, 8);
    gct_take_bytes(&root, gct_take_number(&root, 4)); /* the version, as text */
    gct_take_bytes(&root, 2);
    for (uint32_t count = gct_take_number(&root, 2); count > 0; count--) {
        uint32_t offset = gct_take_number(&root, 4);
        uint32_t size = gct_take_number(&root, 4);
        if (root.is_bad)
            break;
        size_t length = strnlen((const char *)root.next, root.left);
        struct gct_bytes name = gct_take_bytes(&root, padded(length + 1));
        if (gct_take_expected(&name, wanted, strlen(wanted) + 1))
            return gct_bytes_at(file, offset, size);
    }
    return GCT_BAD_BYTES;
}

bool gct_mono_parse_pdb(struct gct_bytes file, const uint8_t id[GCT_MONO_PDB_ID_BYTES],
                        struct gct_mono_symbol_tables *tables)
{
    struct gct_bytes identity = find_stream(file, "#Pdb");
    if (!gct_take_expected(&identity, id, GCT_MONO_PDB_ID_BYTES))
        return false;

    /* The header has a bit for each table that exists, and then the number of rows in each. */
    struct gct_bytes stream = find_stream(file, "#~");
    struct gct_bytes header = gct_take_bytes(&stream, 24);
    uint32_t flags = gct_number_at(header, 6, 1);
    uint32_t rows[TABLES] = {0};
    for (unsigned table = 0; table < TABLES; table++) {
        if (gct_number_at(header, 8 + table / 8, 1) >> table % 8 & 1)
            rows[table] = gct_take_number(&stream, 4);
        if (table < DOCUMENT_TABLE && rows[table] > 0)
            return false;
    }

    *tables = (struct gct_mono_symbol_tables){
        .heap = find_stream(file, "#Blob"),
        .document_count = rows[DOCUMENT_TABLE],
        .heap_offset_bytes = flags & HAS_WIDE_BLOBS ? 4 : 2,
        .read_statements = read_statements,
        .read_path = read_path,
    };
    /* A document has two blobs and two GUIDs. A method has a document and a blob. */
    uint64_t document_bytes = 2ULL * (tables->heap_offset_bytes + (flags & HAS_WIDE_GUIDS ? 4 : 2));
    uint64_t method_bytes = document_number_bytes(tables) + tables->heap_offset_bytes;
    tables->documents = gct_take_bytes(&stream, rows[DOCUMENT_TABLE] * document_bytes);
    tables->methods = gct_take_bytes(&stream, rows[METHOD_TABLE] * method_bytes);
    return !stream.is_bad && !tables->heap.is_bad;
}
