/* Builds the index of an image from its symbols and its line table; see procedure_index.h. */
#include "procedure_index.h"

#include "../../buffer.h"
#include "base/sorted.h"
#include "layout.h"

#include <link.h>
#include <stdatomic.h>

struct gct_guile_source_file gct_guile_file_of(const struct gct_guile_index *index,
                                               struct gct_guile_position position)
{
    if (position.file - 1U < index->image->file_count)
        return index->image->files[position.file - 1];
    return (struct gct_guile_source_file){"", GCT_ROLE_PROGRAM};
}

/* Returns where a procedure begins in the source. If a library's macro made it, its first rows are
 * in the library's file, so the first row in a file of the user's is preferred. */
static struct gct_guile_position position_of(const struct gct_guile_index *index,
                                             const struct gct_guile_procedure *procedure)
{
    for (size_t i = procedure->first_row; i < procedure->end_row; i++) {
        struct gct_guile_position position = index->rows[i].position;
        if (position.file != 0 && gct_guile_file_of(index, position).role == GCT_ROLE_PROGRAM)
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

bool gct_guile_is_top_level(const struct gct_guile_index *index,
                            const struct gct_guile_procedure *procedure)
{
    return procedure == index->procedures ||
           (uintptr_t)index->image->code.bytes + procedure->start == index->image->initialiser;
}

/* The symbols are in order of address. Any that is not is left out. */
static void add_procedures(struct gct_guile_index *index, size_t symbol_count)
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
        struct gct_guile_procedure procedure = {(uint32_t)symbol->st_value, end,
                                                .name = name_of(image, symbol)};
        while (row + 1 < index->row_count && index->rows[row + 1].offset <= procedure.start)
            row++;
        procedure.first_row = procedure.end_row = row;
        while (procedure.end_row < index->row_count && index->rows[procedure.end_row].offset < end)
            procedure.end_row++;
        procedure.position = position_of(index, &procedure);
        /* The initialiser has no rows of its own, so it takes only the file from the top level. */
        if (index->procedure_count > 0 && gct_guile_is_top_level(index, &procedure)) {
            procedure.end_row = procedure.first_row;
            procedure.position =
                (struct gct_guile_position){.file = index->procedures->position.file};
        }
        index->procedures[index->procedure_count++] = procedure;
    }
}

struct gct_guile_form *gct_guile_form_at(const struct gct_guile_index *index,
                                         struct gct_guile_position position)
{
    size_t at = (position.line * 0x9e3779b1U + position.column) % index->form_capacity;
    while (index->forms[at].position.line != 0 &&
           !gct_guile_is_same(index->forms[at].position, position))
        at = (at + 1) % index->form_capacity;
    return &index->forms[at];
}

/* Records the positions of the top level's code. If one of them also occurs in the body of another
 * procedure, the compiler has inlined that procedure into the top level. */
static void add_forms(struct gct_guile_index *index)
{
    const struct gct_guile_procedure *top = index->procedures;
    index->form_capacity = 2 * (size_t)(top->end_row - top->first_row) + 1;
    for (size_t i = top->first_row; i < top->end_row; i++)
        gct_guile_form_at(index, index->rows[i].position)->position = index->rows[i].position;
    for (const struct gct_guile_procedure *other = top + 1; other < top + index->procedure_count;
         other++)
        for (size_t i = other->first_row; i < other->end_row; i++) {
            struct gct_guile_position position = index->rows[i].position;
            struct gct_guile_form *form = gct_guile_form_at(index, position);
            if (form->position.line != 0 && position.file == other->position.file &&
                gct_guile_is_before(other->position, position) &&
                (!form->inlined || gct_guile_is_before(form->inlined->position, other->position)))
                form->inlined = other;
        }
}

/* Pages that are never written cost nothing, so the index is given room for the most rows that the
 * table could have. */
const struct gct_guile_index *gct_guile_make_index(struct gct_guile_image *image)
{
    size_t symbol_count = image->symbols.size / sizeof(ElfW(Sym));
    size_t most_rows = image->lines.size;
    size_t words = image->code.size / GCT_GUILE_CODE_BYTES + 1;
    size_t bytes = sizeof(struct gct_guile_index) +
                   (symbol_count + 1) * sizeof(struct gct_guile_procedure) +
                   words * sizeof(uint32_t) + most_rows * sizeof(struct gct_guile_row) +
                   (2 * most_rows + 2) * sizeof(struct gct_guile_form);
    struct gct_guile_index *index = gct_boehm_take_pages(bytes);
    if (!index)
        return NULL;
    index->image = image;
    index->procedures = (struct gct_guile_procedure *)(index + 1);
    index->codes = (_Atomic uint32_t *)(index->procedures + symbol_count + 1);
    index->rows = (struct gct_guile_row *)(index->codes + words);
    struct gct_guile_line_table table;
    if (gct_guile_open_line_table(image->lines.bytes, image->lines.size, &table))
        while (gct_guile_next_row(&table))
            index->rows[index->row_count++] = table.row;
    add_procedures(index, symbol_count);
    index->forms =
        (struct gct_guile_form *)(((uintptr_t)(index->rows + index->row_count) + 7) / 8 * 8);
    add_forms(index);
    const struct gct_guile_index *other = NULL;
    if (atomic_compare_exchange_strong(&image->index, &other, index))
        return index;
    gct_boehm_return_pages(index, bytes);
    return other;
}

static int ends_after(const void *procedure, const void *offset)
{
    return ((const struct gct_guile_procedure *)procedure)->end > *(const uintptr_t *)offset;
}

const struct gct_guile_procedure *gct_guile_procedure_at(const struct gct_guile_index *index,
                                                         uintptr_t address)
{
    uintptr_t offset = address - (uintptr_t)index->image->code.bytes;
    size_t ended = gct_count_up_to(index->procedures, index->procedure_count,
                                   sizeof *index->procedures, &offset, ends_after);
    bool is_found = ended < index->procedure_count && index->procedures[ended].start <= offset;
    return is_found ? &index->procedures[ended] : NULL;
}
