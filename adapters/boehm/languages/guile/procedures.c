/* An image has a symbol for each procedure and a source position for each instruction. It does not
 * say how procedures nest, or what was inlined, so this file works that out from positions.
 *
 * The first procedure of an image runs its top-level forms, so the positions of its instructions
 * show the lines on which forms begin. Within a form, the *definition* is the procedure that is
 * indented least. An instruction whose position is in another form than its procedure was inlined
 * from there, or comes from a macro. */
#include "procedures.h"

#include "../../buffer.h"
#include "layout.h"
#include "text.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

#define ANONYMOUS "lambda"
#define TOP_LEVEL "top level"
#define MAX_LOOK_UP_BYTES 64U
#define NO_ADDRESS 1U /* as an entry of `codes` */

struct procedure {
    uint32_t start; /* offsets in the bytecode */
    uint32_t end;
    uint32_t first_row; /* its rows, including one that begins in an earlier procedure */
    uint32_t end_row;
    struct gct_guile_position position;
    const char *name; /* empty if it has none */
};

/* A position at which the top level has code. */
struct form {
    struct gct_guile_position position;
    const struct procedure *inlined; /* the procedure that the code was copied from, if any */
};

struct index {
    const struct gct_guile_image *image;
    struct procedure *procedures;
    size_t procedure_count;
    struct gct_guile_row *rows;
    size_t row_count;
    struct form *forms; /* a hash table, in which a line of 0 marks a free entry */
    size_t form_capacity;
    /* For each word of the bytecode, 0 or its gct_guile_code: the offset of the word after the
     * address, and the flags in the low bits. */
    _Atomic uint32_t *codes;
};

/* What is known about one address. */
struct location {
    const struct procedure *procedure;
    const struct procedure *inlined; /* NULL if the code is the procedure's own */
    struct gct_guile_position position;
};

static struct gct_guile_source_file file_of(const struct index *index,
                                            struct gct_guile_position position)
{
    if (position.file - 1U < index->image->file_count)
        return index->image->files[position.file - 1];
    return (struct gct_guile_source_file){"", GCT_ROLE_PROGRAM};
}

/* A library's macro can put its own position on the start of a procedure of the user's. */
static struct gct_guile_position position_of(const struct index *index,
                                             const struct procedure *procedure)
{
    for (size_t i = procedure->first_row; i < procedure->end_row; i++) {
        struct gct_guile_position position = index->rows[i].position;
        if (position.file != 0 && file_of(index, position).role == GCT_ROLE_PROGRAM)
            return position;
    }
    return procedure->first_row < procedure->end_row ? index->rows[procedure->first_row].position
                                                     : (struct gct_guile_position){0};
}

static const char *name_of(const struct gct_guile_image *image, const ElfW(Sym) * symbol)
{
    struct gct_guile_section names = image->symbol_names;
    bool is_valid = symbol->st_name < names.size && names.bytes[names.size - 1] == '\0';
    return is_valid ? (const char *)names.bytes + symbol->st_name : "";
}

static bool is_top_level(const struct index *index, const struct procedure *procedure)
{
    return procedure == index->procedures ||
           (uintptr_t)index->image->code.bytes + procedure->start == index->image->initialiser;
}

/* The symbols are in order of address. Any that is not is left out. */
static void add_procedures(struct index *index, size_t symbol_count)
{
    const struct gct_guile_image *image = index->image;
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)(const void *)image->symbols.bytes;
    uint32_t row = 0;
    uint32_t end = 0;
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
        if (symbol->st_value < end || symbol->st_value > image->code.size ||
            symbol->st_size > image->code.size - symbol->st_value)
            continue;
        end = (uint32_t)(symbol->st_value + symbol->st_size);
        struct procedure procedure = {(uint32_t)symbol->st_value, end,
                                      .name = name_of(image, symbol)};
        while (row + 1 < index->row_count && index->rows[row + 1].offset <= procedure.start)
            row++;
        procedure.first_row = procedure.end_row = row;
        while (procedure.end_row < index->row_count && index->rows[procedure.end_row].offset < end)
            procedure.end_row++;
        procedure.position = position_of(index, &procedure);
        /* The initialiser has no rows of its own, so it takes only the file from the top level. */
        if (index->procedure_count > 0 && is_top_level(index, &procedure)) {
            procedure.end_row = procedure.first_row;
            procedure.position =
                (struct gct_guile_position){.file = index->procedures->position.file};
        }
        index->procedures[index->procedure_count++] = procedure;
    }
}

static bool is_before(struct gct_guile_position a, struct gct_guile_position b)
{
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

static bool is_same(struct gct_guile_position a, struct gct_guile_position b)
{
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

/* Returns the position's entry, or the free one where it belongs. */
static struct form *form_at(const struct index *index, struct gct_guile_position position)
{
    size_t at = (position.line * 0x9e3779b1U + position.column) % index->form_capacity;
    while (index->forms[at].position.line != 0 && !is_same(index->forms[at].position, position))
        at = (at + 1) % index->form_capacity;
    return &index->forms[at];
}

/* A position that a procedure also has, after its own start, was inlined into the top level. */
static void add_forms(struct index *index)
{
    const struct procedure *top = index->procedures;
    index->form_capacity = 2 * (size_t)(top->end_row - top->first_row) + 1;
    for (size_t i = top->first_row; i < top->end_row; i++)
        form_at(index, index->rows[i].position)->position = index->rows[i].position;
    for (const struct procedure *other = top + 1; other < top + index->procedure_count; other++)
        for (size_t i = other->first_row; i < other->end_row; i++) {
            struct gct_guile_position position = index->rows[i].position;
            struct form *form = form_at(index, position);
            if (form->position.line != 0 && position.file == other->position.file &&
                is_before(other->position, position) &&
                (!form->inlined || is_before(form->inlined->position, other->position)))
                form->inlined = other;
        }
}

/* Returns NULL if there is no memory. Pages that are never written cost nothing, so the index is
 * given room for the most rows that the table could have. */
static __attribute__((noinline)) const struct index *make_index(struct gct_guile_image *image)
{
    size_t symbol_count = image->symbols.size / sizeof(ElfW(Sym));
    size_t most_rows = image->lines.size;
    size_t words = image->code.size / GCT_GUILE_CODE_BYTES + 1;
    size_t bytes = sizeof(struct index) + (symbol_count + 1) * sizeof(struct procedure) +
                   words * sizeof(uint32_t) + most_rows * sizeof(struct gct_guile_row) +
                   (2 * most_rows + 2) * sizeof(struct form);
    struct index *index = gct_boehm_take_pages(bytes);
    if (!index)
        return NULL;
    index->image = image;
    index->procedures = (struct procedure *)(index + 1);
    index->codes = (_Atomic uint32_t *)(index->procedures + symbol_count + 1);
    index->rows = (struct gct_guile_row *)(index->codes + words);
    struct gct_guile_line_table table;
    if (gct_guile_open_line_table(image->lines.bytes, image->lines.size, &table))
        while (gct_guile_next_row(&table))
            index->rows[index->row_count++] = table.row;
    add_procedures(index, symbol_count);
    index->forms = (struct form *)(((uintptr_t)(index->rows + index->row_count) + 7) / 8 * 8);
    add_forms(index);
    void *other = NULL;
    if (atomic_compare_exchange_strong(&image->procedures, &other, index))
        return index;
    gct_boehm_return_pages(index, bytes);
    return other;
}

static const struct index *index_of(struct gct_guile_image *image)
{
    const struct index *index = image->procedures;
    return index ? index : make_index(image);
}

static const struct procedure *procedure_at(const struct index *index, uintptr_t address)
{
    uintptr_t offset = address - (uintptr_t)index->image->code.bytes;
    size_t low = 0;
    size_t high = index->procedure_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->procedures[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_found = low < index->procedure_count && index->procedures[low].start <= offset;
    return is_found ? &index->procedures[low] : NULL;
}

/* Returns the latest line, up to that of `position`, on which the top level has its own code. */
static uint32_t form_line(const struct index *index, struct gct_guile_position position)
{
    uint32_t line = 0;
    for (const struct form *form = index->forms; form < index->forms + index->form_capacity; form++)
        if (!form->inlined && form->position.file == position.file &&
            form->position.line <= position.line && form->position.line > line)
            line = form->position.line;
    return line;
}

/* Whether the top level has its own code after one of two lines, up to the other. */
static bool is_other_form(const struct index *index, struct gct_guile_position a, uint32_t line)
{
    uint32_t low = a.line < line ? a.line : line;
    uint32_t span = (a.line < line ? line : a.line) - low;
    for (size_t i = 0; span > 0 && i < index->form_capacity; i++) {
        const struct form *form = &index->forms[i];
        if (form->position.line - low - 1 < span && form->position.file == a.file && !form->inlined)
            return true;
    }
    return false;
}

static bool has_code_from(const struct index *index, const struct procedure *procedure,
                          struct gct_guile_position position)
{
    for (size_t i = procedure->first_row; i < procedure->end_row; i++)
        if (is_same(index->rows[i].position, position))
            return true;
    return false;
}

/* Says which of two procedures of the same form is more likely to contain a later position. */
static const struct procedure *outer_of(const struct index *index, uint32_t form,
                                        const struct procedure *a, const struct procedure *b)
{
    const struct procedure *earlier = is_before(b->position, a->position) ? b : a;
    const struct procedure *later = earlier == a ? b : a;
    /* Code that the compiler or a macro has made borrows a position, and has few others. */
    if (is_same(a->position, b->position))
        return b->end_row - b->first_row > a->end_row - a->first_row ? b : a;
    bool is_separate =
        later->position.column <= earlier->position.column ||
        (later->position.line == form && form_at(index, later->position)->position.line != 0);
    return is_separate ? later : earlier;
}

/* Guile makes a small procedure, with a name such as `sort@guile`, to look up an imported name. */
static bool is_look_up(const struct procedure *procedure)
{
    return *procedure->name && strchr(procedure->name + 1, '@') &&
           procedure->end - procedure->start <= MAX_LOOK_UP_BYTES;
}

/* Returns the least indented procedure that starts after `after` and not after `position`. */
static const struct procedure *least_indented(const struct index *index, uint32_t form,
                                              struct gct_guile_position after,
                                              struct gct_guile_position position)
{
    const struct procedure *found = NULL;
    for (size_t i = 1; i < index->procedure_count; i++) {
        const struct procedure *other = &index->procedures[i];
        if (other->position.file == position.file && is_before(after, other->position) &&
            !is_before(position, other->position) && !is_look_up(other))
            found = found ? outer_of(index, form, found, other) : other;
    }
    return found;
}

/* Whether the procedure has code on `line` or later. Code from beyond the next procedure that could
 * be its neighbour does not count, since that may have been inlined. */
static bool reaches(const struct index *index, const struct procedure *procedure, uint32_t line)
{
    struct gct_guile_position start = procedure->position;
    uint32_t end = UINT32_MAX;
    for (size_t i = 1; i < index->procedure_count; i++) {
        struct gct_guile_position other = index->procedures[i].position;
        if (other.file == start.file && other.line > line + 1 && other.line < end &&
            other.column <= start.column)
            end = other.line;
    }
    for (size_t i = procedure->first_row; i < procedure->end_row; i++) {
        struct gct_guile_position own = index->rows[i].position;
        if (own.file == start.file && own.line >= line && own.line < end)
            return true;
    }
    return false;
}

/* Returns the definition that contains a position, or NULL. It must also have code as far down as
 * `line`, because the top level shows no boundary inside a `let` or before a macro's definition. */
static const struct procedure *definition_at(const struct index *index,
                                             struct gct_guile_position position, uint32_t line)
{
    uint32_t form = form_line(index, position);
    struct gct_guile_position after = {.line = form};
    const struct procedure *found = NULL;
    while (position.line != 0 && (found = least_indented(index, form, after, position)) &&
           !reaches(index, found, line))
        after = found->position;
    return found;
}

/* Returns false if the position is not in the procedure or in a definition that it has inlined. */
static bool take_position(const struct index *index, struct gct_guile_position position,
                          struct location *location)
{
    const struct procedure *procedure = location->procedure;
    if (position.file != procedure->position.file)
        return false;
    if (is_top_level(index, procedure)) {
        location->inlined = form_at(index, position)->inlined;
    } else if (is_other_form(index, position, procedure->position.line)) {
        const struct procedure *definition = definition_at(index, position, position.line);
        /* A definition without a name is most often a macro, which has no such code itself. */
        if (!definition || (!*definition->name && !has_code_from(index, definition, position)))
            return false;
        location->inlined = definition;
    }
    location->position = position;
    return true;
}

/* Code from a macro is given the nearest position before it that is the procedure's own. */
static struct location locate(const struct index *index, uintptr_t address)
{
    struct location location = {.procedure = index ? procedure_at(index, address) : NULL};
    if (!location.procedure)
        return location;
    location.position = location.procedure->position;
    uintptr_t offset = address - (uintptr_t)index->image->code.bytes;
    for (size_t i = location.procedure->end_row; i-- > location.procedure->first_row;)
        if (index->rows[i].offset <= offset &&
            take_position(index, index->rows[i].position, &location))
            break;
    return location;
}

/* Returns the first address of the procedure that has the same line and origin as `location`. */
static uintptr_t first_like(const struct index *index, uintptr_t address, struct location location)
{
    const struct procedure *procedure = location.procedure;
    for (size_t i = procedure->first_row; i < procedure->end_row; i++) {
        const struct gct_guile_row *row = &index->rows[i];
        if (row->position.line != location.position.line || row->offset % GCT_GUILE_CODE_BYTES != 0)
            continue;
        uintptr_t first = (uintptr_t)index->image->code.bytes +
                          (row->offset > procedure->start ? row->offset : procedure->start);
        if (first == address)
            break;
        struct location there = locate(index, first);
        if (there.inlined == location.inlined && there.position.line == location.position.line)
            return first;
    }
    return address;
}

static __attribute__((noinline)) uint32_t work_out_code(const struct index *index,
                                                        uintptr_t address)
{
    struct location location = locate(index, address);
    if (location.procedure && is_look_up(location.procedure))
        return NO_ADDRESS;
    uintptr_t first = location.procedure ? first_like(index, address, location) : address;
    uintptr_t word = (first - (uintptr_t)index->image->code.bytes) / GCT_GUILE_CODE_BYTES;
    bool is_program = file_of(index, location.position).role == GCT_ROLE_PROGRAM;
    return (uint32_t)(word + 1) * GCT_GUILE_CODE_BYTES | (is_program ? GCT_GUILE_IS_PROGRAM : 0) |
           (location.inlined ? GCT_GUILE_IS_INLINED : 0);
}

struct gct_guile_code gct_guile_code_at(struct gct_guile_image *image, uintptr_t address)
{
    const struct index *index = index_of(image);
    if (!index)
        return (struct gct_guile_code){address, 0};
    uintptr_t start = (uintptr_t)image->code.bytes;
    _Atomic uint32_t *cached = &index->codes[(address - start) / GCT_GUILE_CODE_BYTES];
    /* Relaxed, because every thread would work out the same value. */
    uint32_t code = atomic_load_explicit(cached, memory_order_relaxed);
    if (code == 0) {
        code = work_out_code(index, address);
        atomic_store_explicit(cached, code, memory_order_relaxed);
    }
    if (code == NO_ADDRESS)
        return (struct gct_guile_code){0};
    unsigned flags = code % GCT_GUILE_CODE_BYTES;
    return (struct gct_guile_code){start + code - flags - GCT_GUILE_CODE_BYTES, flags};
}

static void append_name(struct gct_language_frame *frame, const char *text)
{
    static const char suffix[] = "-procedure";
    size_t length = strlen(text);
    /* `define-inlinable` and `define-record-type` rename `f` to `% f-procedure` or `%f-procedure`.
     */
    if (*text == '%' && length > sizeof suffix + 1 &&
        strcmp(text + length - strlen(suffix), suffix) == 0) {
        text += text[1] == ' ' ? 2 : 1;
        length = strlen(text) - strlen(suffix);
    }
    gct_guile_append(frame->function, sizeof frame->function, text, length);
}

/* A definition such as a GOOPS method has no name in the image, but its source has one. Only
 * the user's files are worth the time that reading takes. */
static void name_procedure(const struct index *index, const struct procedure *procedure,
                           struct gct_language_frame *frame)
{
    /* The call that takes an anonymous procedure often begins on the line before it. */
    uint32_t line = procedure->position.line - (*procedure->name ? 0 : 1);
    const struct procedure *definition = definition_at(index, procedure->position, line);
    const char *own = *procedure->name ? procedure->name : ANONYMOUS;
    /* All the procedures that one use of a macro makes can have the same position. */
    if (definition && is_same(definition->position, procedure->position))
        definition = procedure;
    const char *outer = definition ? definition->name : "";
    char defined[GCT_LANGUAGE_NAME_BYTES / 2];
    if (!*outer && frame->role == GCT_ROLE_PROGRAM &&
        gct_guile_read_defined_name(frame->file, procedure->position.line, defined, sizeof defined))
        outer = defined;
    bool is_definition = strcmp(own, outer) == 0 ||
                         (*outer && definition == procedure && procedure->position.column == 1);
    append_name(frame, is_definition ? outer : own);
    if (*outer && !is_definition) {
        append_name(frame, " in ");
        append_name(frame, outer);
    }
}

static void describe(const struct index *index, const struct procedure *procedure,
                     struct gct_language_frame *frame)
{
    if (!procedure) {
        append_name(frame, "[unnamed Scheme code]");
        frame->role = GCT_ROLE_PROGRAM;
        return;
    }
    struct gct_guile_source_file file = file_of(index, procedure->position);
    gct_guile_append(frame->file, sizeof frame->file, file.path, SIZE_MAX);
    frame->role = file.role;
    if (is_top_level(index, procedure)) {
        append_name(frame, TOP_LEVEL);
        return;
    }
    frame->start_line = *file.path ? procedure->position.line : 0;
    name_procedure(index, procedure, frame);
}

void gct_guile_describe_code(struct gct_guile_image *image, uintptr_t address,
                             struct gct_language_frame *frame)
{
    const struct index *index = index_of(image);
    struct location location = locate(index, address);
    describe(index, location.inlined ? location.inlined : location.procedure, frame);
    frame->line = *frame->file ? location.position.line : 0;
}

void gct_guile_describe_procedure(struct gct_guile_image *image, uintptr_t address,
                                  struct gct_language_frame *frame)
{
    const struct index *index = index_of(image);
    describe(index, index ? procedure_at(index, address) : NULL, frame);
}

uintptr_t gct_guile_procedure_start(struct gct_guile_image *image, uintptr_t address)
{
    const struct index *index = index_of(image);
    const struct procedure *procedure = index ? procedure_at(index, address) : NULL;
    return procedure ? (uintptr_t)image->code.bytes + procedure->start : 0;
}
