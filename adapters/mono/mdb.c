/* Reads Mono's own symbol files, which mcs writes as NAME.exe.mdb. The format is defined by the
 * class library's Mono.CompilerServices.SymbolWriter. A method's lines are a program for a small
 * state machine, much as in DWARF 2. */
#include "statements.h"

/* The magic number, and the version 50.0. */
static const char signature[16] = "\x14\xa6\x7f\xfd\x23\x26\xe8\x45\x32\0\0\0\0\0\0\0";

/* The header's words, which follow the module's id. Each table has a count and then an offset. */
enum {
    WORD_FILE_SIZE = 0,
    WORD_DOCUMENTS = 6,
    WORD_METHODS = 9,
    WORD_LINE_BASE = 16,
    WORD_LINE_RANGE,
    WORD_FIRST_SPECIAL
};

#define METHOD_ROW_BYTES 12U  /* the token, and the offsets of its details and of its lines */
#define DOCUMENT_ROW_BYTES 8U /* its number, and the offset of its path */

/* A special opcode adds to both the offset and the line. The header has these three constants,
 * which are the same in every writer. */
#define LINE_BASE UINT32_MAX /* which is -1 */
#define LINE_RANGE 8U
#define FIRST_SPECIAL 9U

enum { EXTENDED, EMIT, ADD_TO_OFFSET, ADD_TO_LINE, SET_DOCUMENT, ADD_LARGEST_OFFSET = 8 };
enum { EXTENDED_END = 1, EXTENDED_TOGGLE_HIDDEN = 0x40 };

/* Returns the offset of the method's lines, or 0. The rows are sorted by token. */
static uint32_t find_lines(struct gct_bytes methods, uint32_t token)
{
    size_t low = 0;
    size_t high = methods.left / METHOD_ROW_BYTES;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint32_t found = gct_number_at(methods, (uint64_t)middle * METHOD_ROW_BYTES, 4);
        if (found == token)
            return gct_number_at(methods, (uint64_t)middle * METHOD_ROW_BYTES + 8, 4);
        if (found < token)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static bool read_statements(const struct gct_mono_symbol_tables *tables, uint32_t token,
                            gct_mono_statement_sink *sink, void *data)
{
    uint32_t offset = find_lines(tables->methods, token);
    if (offset == 0)
        return true;
    struct gct_bytes program = gct_bytes_from(tables->heap, offset);
    struct gct_mono_statement state = {.line = 1, .document = 1};
    bool is_hidden = false;
    while (!program.is_bad) {
        uint32_t opcode = gct_take_byte(&program);
        if (opcode >= FIRST_SPECIAL) {
            state.il_offset += (opcode - FIRST_SPECIAL) / LINE_RANGE;
            state.line += (opcode - FIRST_SPECIAL) % LINE_RANGE + LINE_BASE;
            opcode = EMIT;
        }
        switch (opcode) {
        case EXTENDED: {
            struct gct_bytes operation = gct_take_bytes(&program, gct_take_byte(&program));
            uint8_t kind = gct_take_byte(&operation);
            if (kind != EXTENDED_TOGGLE_HIDDEN)
                return kind == EXTENDED_END;
            is_hidden = !is_hidden;
            break;
        }
        case EMIT: {
            struct gct_mono_statement statement = state;
            statement.line = is_hidden ? GCT_MONO_HIDDEN_LINE : state.line;
            if (!sink(statement, data))
                return false;
            break;
        }
        case ADD_TO_OFFSET:
            state.il_offset += (uint32_t)gct_take_leb128(&program);
            break;
        case ADD_TO_LINE:
            state.line += (uint32_t)gct_take_leb128(&program); /* a step back wraps around */
            break;
        case SET_DOCUMENT:
            state.document = (uint32_t)gct_take_leb128(&program);
            break;
        case ADD_LARGEST_OFFSET:
            state.il_offset += (UINT8_MAX - FIRST_SPECIAL) / LINE_RANGE;
            break;
        default:
            return false;
        }
    }
    return false;
}

static size_t read_path(const struct gct_mono_symbol_tables *tables, uint32_t document, char *path,
                        size_t capacity)
{
    struct gct_bytes row =
        gct_bytes_from(tables->documents, (uint64_t)(document - 1) * DOCUMENT_ROW_BYTES);
    if (gct_take_number(&row, 4) != document)
        return 0;
    struct gct_bytes entry = gct_bytes_from(tables->heap, gct_take_number(&row, 4));
    struct gct_bytes text = gct_take_bytes(&entry, gct_take_leb128(&entry));
    if (text.is_bad || text.left > capacity)
        return 0;
    memcpy(path, text.next, text.left);
    return text.left;
}

static uint32_t header_word(struct gct_bytes header, unsigned index)
{
    return gct_number_at(header, 4ULL * index, 4);
}

static struct gct_bytes table_at(struct gct_bytes file, struct gct_bytes header, unsigned word,
                                 uint64_t row_bytes)
{
    return gct_bytes_at(file, header_word(header, word + 1), header_word(header, word) * row_bytes);
}

bool gct_mono_parse_mdb(struct gct_bytes file, const uint8_t module_guid[GCT_MONO_GUID_BYTES],
                        struct gct_mono_symbol_tables *tables)
{
    struct gct_bytes header = file;
    if (!gct_take_expected(&header, signature, sizeof signature) ||
        !gct_take_expected(&header, module_guid, GCT_MONO_GUID_BYTES) ||
        header_word(header, WORD_FILE_SIZE) != file.left ||
        header_word(header, WORD_LINE_BASE) != LINE_BASE ||
        header_word(header, WORD_LINE_RANGE) != LINE_RANGE ||
        header_word(header, WORD_FIRST_SPECIAL) != FIRST_SPECIAL)
        return false;
    *tables = (struct gct_mono_symbol_tables){
        .methods = table_at(file, header, WORD_METHODS, METHOD_ROW_BYTES),
        .documents = table_at(file, header, WORD_DOCUMENTS, DOCUMENT_ROW_BYTES),
        .heap = file,
        .document_count = header_word(header, WORD_DOCUMENTS),
        .read_statements = read_statements,
        .read_path = read_path,
    };
    return !tables->methods.is_bad && !tables->documents.is_bad;
}
