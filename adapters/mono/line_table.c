/* Builds and searches the line table of one compiled method; see line_table.h.
 *
 * A *range* is the code from one sequence point to the next. It may span several lines, because a
 * chain of calls has several, and because an optimising compiler keeps values on the evaluation
 * stack from one statement to the next. So we read the range's IL to see where its calls are.
 *
 * The JIT keeps the order of the IL, except that it moves the blocks that throw to the end. Such a
 * block is an *orphan* if it does not begin with a point, as in `x.y = a ?? throw new E()`. Its
 * code then seems to be part of whichever range comes before it. */
#include "line_table.h"

#include "base/sorted.h"
#include "instructions.h"
#include "loaded_image.h"
#include "sequence_points.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <stdlib.h>

#define NO_LINE UINT32_MAX
#define UNSET (UINT32_MAX - 1)
#define THROW_OPCODE 0x7a
#define FIRST_CAPACITY 16U

struct gct_mono_code_range {
    uint32_t native_offset;
    uint32_t lines[GCT_MONO_ACTIVITIES]; /* indexes into the table's lines, or NO_LINE */
};

struct line_reader {
    struct gct_mono_line_table *table;
    gct_mono_symbols *symbols;
    size_t il_size;
    size_t capacity;
    uint32_t last_offset;
};

static bool append_line(struct line_reader *reader, struct gct_mono_line line)
{
    struct gct_mono_line_table *table = reader->table;
    if (!table->lines || table->line_count == reader->capacity) {
        reader->capacity = reader->capacity > 0 ? 2 * reader->capacity : FIRST_CAPACITY;
        struct gct_mono_line *larger = realloc(table->lines, reader->capacity * sizeof line);
        if (!larger)
            return false;
        table->lines = larger;
    }
    table->lines[table->line_count++] = line;
    return true;
}

/* The compiler hides the code that it adds to a statement, such as the suspension in an `await`.
 * That code stays with the line before it, as it does in stack traces. */
static bool add_statement(struct gct_mono_statement statement, void *data)
{
    struct line_reader *reader = data;
    if (statement.il_offset < reader->last_offset || statement.il_offset > reader->il_size)
        return false;
    reader->last_offset = statement.il_offset;
    if (statement.line == 0 || statement.line >= GCT_MONO_HIDDEN_LINE)
        return true;
    const char *file = gct_mono_document_path(reader->symbols, statement.document);
    const struct gct_mono_line_table *table = reader->table;
    struct gct_mono_line *last = table->lines ? &table->lines[table->line_count - 1] : NULL;
    if (last && last->file == file && last->number == statement.line) {
        last->last_il_offset = statement.il_offset;
        return true;
    }
    return file &&
           append_line(reader, (struct gct_mono_line){.file = file,
                                                      .number = statement.line,
                                                      .il_offset = statement.il_offset,
                                                      .last_il_offset = statement.il_offset});
}

static void set_start_lines(struct gct_mono_line_table *table)
{
    struct gct_mono_line *lines = table->lines;
    uint32_t start = lines[0].number;
    for (size_t i = 0; i < table->line_count; i++)
        if (lines[i].file == lines[0].file && lines[i].number < start)
            start = lines[i].number;
    for (size_t i = 0; i < table->line_count; i++)
        lines[i].start = lines[i].file == lines[0].file ? start : 0;
}

static int line_is_after(const void *line, const void *il_offset)
{
    return ((const struct gct_mono_line *)line)->il_offset > *(const size_t *)il_offset;
}

static uint32_t line_at(const struct gct_mono_line_table *table, size_t il_offset)
{
    size_t count = gct_count_up_to(table->lines, table->line_count, sizeof *table->lines,
                                   &il_offset, line_is_after);
    return count > 0 ? (uint32_t)(count - 1) : NO_LINE;
}

/* Several instructions have a line only if it is the same for all of them. */
static void merge(uint32_t *line, uint32_t other)
{
    if (other != UNSET)
        *line = *line == UNSET || *line == other ? other : NO_LINE;
}

struct il_reader {
    const struct gct_mono_line_table *table;
    struct gct_bytes il;
    const bool *is_point; /* by IL offset */
};

static uint32_t line_of_orphans(const struct il_reader *reader)
{
    uint32_t line = UNSET;
    bool has_point = false;
    bool is_orphan = false;
    for (size_t offset = 0; offset < reader->il.left;) {
        struct gct_mono_instruction found = gct_mono_instruction_at(reader->il, offset);
        has_point |= reader->is_point[offset];
        is_orphan |= !has_point && found.kind != GCT_MONO_IL_OTHER;
        if (found.kind == GCT_MONO_IL_THROW && is_orphan)
            merge(&line, line_at(reader->table, offset));
        if (found.kind == GCT_MONO_IL_THROW || found.kind == GCT_MONO_IL_JUMP)
            has_point = is_orphan = false;
        offset = found.end;
    }
    return line;
}

/* Returns the end of the block that holds `offset` if that block throws, or else 0. */
static size_t end_of_throw(struct gct_bytes il, size_t offset)
{
    while (offset < il.left) {
        struct gct_mono_instruction found = gct_mono_instruction_at(il, offset);
        if (found.kind == GCT_MONO_IL_THROW)
            return found.end;
        offset = found.kind == GCT_MONO_IL_JUMP ? il.left : found.end;
    }
    return 0;
}

/* Merges the line of each instruction of a range into that of the activity that it causes. */
static void merge_instructions(const struct il_reader *reader, size_t offset, uint32_t *lines)
{
    while (offset < reader->il.left) {
        struct gct_mono_instruction found = gct_mono_instruction_at(reader->il, offset);
        bool calls = found.kind == GCT_MONO_IL_CALL || found.kind == GCT_MONO_IL_CONSTRUCT;
        if (calls)
            merge(&lines[GCT_MONO_CALLING], line_at(reader->table, offset));
        if (found.kind == GCT_MONO_IL_CONSTRUCT || found.kind == GCT_MONO_IL_WRAP)
            merge(&lines[GCT_MONO_CREATING_OBJECT], line_at(reader->table, offset));
        if (found.kind == GCT_MONO_IL_NEW_ARRAY)
            merge(&lines[GCT_MONO_CREATING_ARRAY], line_at(reader->table, offset));
        offset = found.end;
        if (found.kind == GCT_MONO_IL_JUMP && !reader->is_point[offset]) {
            size_t end = end_of_throw(reader->il, offset);
            offset = end > 0 ? end : offset;
        }
        if (calls || found.kind == GCT_MONO_IL_THROW || reader->is_point[offset])
            return;
    }
}

/* `orphans` is the line of the orphans that may be in the range, or UNSET. */
static struct gct_mono_code_range read_range(const struct il_reader *reader,
                                             struct gct_mono_sequence_point point, uint32_t orphans)
{
    struct gct_mono_code_range range = {point.native_offset, {orphans, orphans, orphans, UNSET}};
    uint32_t *lines = range.lines;
    merge(&lines[GCT_MONO_RUNNING], line_at(reader->table, point.il_offset));
    merge_instructions(reader, point.il_offset, lines);
    /* Other instructions can call the runtime too, and an inlined method can allocate. */
    if (lines[GCT_MONO_CALLING] == UNSET)
        lines[GCT_MONO_CALLING] = lines[GCT_MONO_RUNNING];
    for (size_t activity = 0; activity < GCT_MONO_ACTIVITIES; activity++)
        if (lines[activity] == UNSET)
            lines[activity] = lines[GCT_MONO_CALLING];
    return range;
}

/* A handler without a statement is the compiler's own, such as the one that passes an async
 * method's exception to its task. It has nothing to do with the line before it. */
static bool is_in_added_handler(const struct gct_mono_line_table *table,
                                struct gct_mono_method_body body, uint32_t offset)
{
    for (uint32_t start = 0, size = 0; gct_mono_take_handler(&body, &start, &size);) {
        uint32_t line = offset - start < size ? line_at(table, start + size - 1) : NO_LINE;
        if (line != NO_LINE && table->lines[line].last_il_offset < start)
            return true;
    }
    return false;
}

static void add_ranges(struct gct_mono_line_table *table, struct gct_mono_method_body body,
                       bool *is_point, const struct gct_mono_sequence_point *points, size_t count)
{
    struct gct_bytes il = body.il;
    for (size_t i = 0; i < count; i++)
        is_point[points[i].il_offset] = true;
    const struct il_reader reader = {table, il, is_point};
    uint32_t orphans = memchr(il.next, THROW_OPCODE, il.left) ? line_of_orphans(&reader) : UNSET;
    size_t last_in_order = count - 1;
    while (orphans != UNSET && last_in_order > 0 &&
           end_of_throw(il, points[last_in_order].il_offset) > 0)
        last_in_order--;

    /* The code before the first point is the method's prologue. */
    uint32_t first = line_at(table, 0);
    table->ranges[0] = (struct gct_mono_code_range){0, {first, first, first, first}};
    table->range_count = 1;
    for (size_t i = 0; i < count; i++) {
        struct gct_mono_code_range range =
            read_range(&reader, points[i], i >= last_in_order ? orphans : UNSET);
        if (is_in_added_handler(table, body, points[i].il_offset))
            for (size_t activity = 0; activity < GCT_MONO_ACTIVITIES; activity++)
                range.lines[activity] = NO_LINE;
        const struct gct_mono_code_range *last = &table->ranges[table->range_count - 1];
        if (memcmp(range.lines, last->lines, sizeof range.lines) != 0)
            table->ranges[table->range_count++] = range;
    }
}

static bool map_code(struct gct_mono_line_table *table, MonoJitInfo *code,
                     struct gct_mono_method_body body)
{
    struct gct_bytes il = body.il;
    size_t count = 0;
    struct gct_mono_sequence_point *points = gct_mono_read_sequence_points(code, il.left, &count);
    bool *is_point = points ? calloc(il.left + 1, sizeof *is_point) : NULL;
    table->ranges = is_point ? malloc((count + 1) * sizeof *table->ranges) : NULL;
    if (table->ranges)
        add_ranges(table, body, is_point, points, count);
    free(is_point);
    free(points);
    return table->ranges != NULL;
}

static bool read_lines(struct gct_mono_line_table *table, gct_mono_symbols *symbols, uint32_t token,
                       struct gct_bytes il)
{
    struct line_reader reader = {.table = table, .symbols = symbols, .il_size = il.left};
    if (il.is_bad || !gct_mono_read_statements(symbols, token, add_statement, &reader))
        return false;
    if (table->line_count > 0)
        set_start_lines(table);
    return true;
}

/* An iterator's own method has no statements, and only creates the state machine that has them. It
 * gets the first line of that. */
static bool read_line_of_stub(struct gct_mono_line_table *table, gct_mono_symbols *symbols,
                              MonoImage *image, struct gct_bytes il)
{
    struct gct_mono_instruction found = {GCT_MONO_IL_OTHER, 0};
    while (found.kind == GCT_MONO_IL_OTHER && found.end < il.left)
        found = gct_mono_instruction_at(il, found.end);
    uint32_t token = found.kind == GCT_MONO_IL_CONSTRUCT
                         ? gct_mono_find_move_next(image, gct_number_at(il, found.end - 4, 4))
                         : 0;
    if (!read_lines(table, symbols, token, gct_mono_body_of(image, token).il) ||
        table->line_count == 0)
        return false;
    struct gct_mono_line *line = table->lines;
    *line = (struct gct_mono_line){.file = line->file, .number = line->start, .start = line->start};
    table->line_count = 1;
    return true;
}

void gct_mono_build_line_table(struct gct_mono_line_table *table, gct_mono_symbols *symbols,
                               MonoJitInfo *code)
{
    /* An instance of a generic method has the token and the image of its definition. */
    MonoMethod *method = mono_jit_info_get_method(code);
    uint32_t token = mono_method_get_token(method);
    MonoImage *image = mono_class_get_image(mono_method_get_class(method));
    struct gct_mono_method_body body = gct_mono_body_of(image, token);
    *table = (struct gct_mono_line_table){0};
    if (!read_lines(table, symbols, token, body.il) ||
        (table->line_count == 0 && !read_line_of_stub(table, symbols, image, body.il)) ||
        !map_code(table, code, body))
        gct_mono_clear_line_table(table);
}

void gct_mono_clear_line_table(struct gct_mono_line_table *table)
{
    free(table->ranges);
    free(table->lines);
    *table = (struct gct_mono_line_table){0};
}

struct gct_mono_line *gct_mono_find_line(const struct gct_mono_line_table *table, uint32_t offset,
                                         enum gct_mono_activity activity)
{
    if (table->range_count == 0)
        return NULL;
    /* The first range begins at 0, so there is always one that holds the offset. */
    size_t low = 0;
    size_t high = table->range_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (table->ranges[middle].native_offset <= offset)
            low = middle;
        else
            high = middle;
    }
    uint32_t line = table->ranges[low].lines[activity];
    return line != NO_LINE ? &table->lines[line] : NULL;
}

bool gct_mono_same_lines(const struct gct_mono_line_table *a, const struct gct_mono_line_table *b)
{
    return a->range_count == b->range_count &&
           (a->range_count == 0 ||
            memcmp(a->ranges, b->ranges, a->range_count * sizeof *a->ranges) == 0);
}
