/* Compares the source positions of procedures; see nesting.h. */
#include "nesting.h"

#include <string.h>

#define MAX_LOOK_UP_BYTES 64U

/* Returns the latest line, up to that of `position`, on which the top level has its own code. */
static uint32_t form_line(const struct gct_guile_index *index, struct gct_guile_position position)
{
    uint32_t line = 0;
    for (const struct gct_guile_form *form = index->forms;
         form < index->forms + index->form_capacity; form++)
        if (!form->inlined && form->position.file == position.file &&
            form->position.line <= position.line && form->position.line > line)
            line = form->position.line;
    return line;
}

/* Whether a top-level form begins between the line of `a` and `line`, which puts the two lines in
 * different forms. A form that begins on the later line counts, and one on the earlier does not. */
static bool is_other_form(const struct gct_guile_index *index, struct gct_guile_position a,
                          uint32_t line)
{
    uint32_t low = a.line < line ? a.line : line;
    uint32_t span = (a.line < line ? line : a.line) - low;
    for (size_t i = 0; span > 0 && i < index->form_capacity; i++) {
        const struct gct_guile_form *form = &index->forms[i];
        if (form->position.line - low - 1 < span && form->position.file == a.file && !form->inlined)
            return true;
    }
    return false;
}

static bool has_code_from(const struct gct_guile_index *index,
                          const struct gct_guile_procedure *procedure,
                          struct gct_guile_position position)
{
    for (size_t i = procedure->first_row; i < procedure->end_row; i++)
        if (gct_guile_is_same(index->rows[i].position, position))
            return true;
    return false;
}

/* Says which of two procedures of the same form is more likely to contain a later position. */
static const struct gct_guile_procedure *outer_of(const struct gct_guile_index *index,
                                                  uint32_t form,
                                                  const struct gct_guile_procedure *a,
                                                  const struct gct_guile_procedure *b)
{
    const struct gct_guile_procedure *earlier =
        gct_guile_is_before(b->position, a->position) ? b : a;
    const struct gct_guile_procedure *later = earlier == a ? b : a;
    /* A procedure that the compiler or a macro has added copies the position of the user's
     * procedure. The user's is the one with more rows. */
    if (gct_guile_is_same(a->position, b->position))
        return b->end_row - b->first_row > a->end_row - a->first_row ? b : a;
    bool is_separate = later->position.column <= earlier->position.column ||
                       (later->position.line == form &&
                        gct_guile_form_at(index, later->position)->position.line != 0);
    return is_separate ? later : earlier;
}

bool gct_guile_is_look_up(const struct gct_guile_procedure *procedure)
{
    return *procedure->name && strchr(procedure->name + 1, '@') &&
           procedure->end - procedure->start <= MAX_LOOK_UP_BYTES;
}

/* Returns the least indented procedure that starts after `after` and not after `position`. */
static const struct gct_guile_procedure *least_indented(const struct gct_guile_index *index,
                                                        uint32_t form,
                                                        struct gct_guile_position after,
                                                        struct gct_guile_position position)
{
    const struct gct_guile_procedure *found = NULL;
    for (size_t i = 1; i < index->procedure_count; i++) {
        const struct gct_guile_procedure *other = &index->procedures[i];
        if (other->position.file == position.file && gct_guile_is_before(after, other->position) &&
            !gct_guile_is_before(position, other->position) && !gct_guile_is_look_up(other))
            found = found ? outer_of(index, form, found, other) : other;
    }
    return found;
}

/* Whether the procedure has code on `line` or later. Code from beyond the next procedure that could
 * be its neighbour does not count, since that may have been inlined. */
static bool reaches(const struct gct_guile_index *index,
                    const struct gct_guile_procedure *procedure, uint32_t line)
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

const struct gct_guile_procedure *gct_guile_definition_at(const struct gct_guile_index *index,
                                                          struct gct_guile_position position,
                                                          uint32_t line)
{
    uint32_t form = form_line(index, position);
    struct gct_guile_position after = {.line = form};
    const struct gct_guile_procedure *found = NULL;
    while (position.line != 0 && (found = least_indented(index, form, after, position)) &&
           !reaches(index, found, line))
        after = found->position;
    return found;
}

/* Returns false if the position is not in the procedure or in a definition that it has inlined. */
static bool take_position(const struct gct_guile_index *index, struct gct_guile_position position,
                          struct gct_guile_location *location)
{
    const struct gct_guile_procedure *procedure = location->procedure;
    if (position.file != procedure->position.file)
        return false;
    if (gct_guile_is_top_level(index, procedure)) {
        location->inlined = gct_guile_form_at(index, position)->inlined;
    } else if (is_other_form(index, position, procedure->position.line)) {
        const struct gct_guile_procedure *definition =
            gct_guile_definition_at(index, position, position.line);
        /* An unnamed definition is most often a macro. Its template was expanded here, and not
         * inlined, unless the definition has code at that position too. */
        if (!definition || (!*definition->name && !has_code_from(index, definition, position)))
            return false;
        location->inlined = definition;
    }
    location->position = position;
    return true;
}

struct gct_guile_location gct_guile_locate(const struct gct_guile_index *index, uintptr_t address)
{
    struct gct_guile_location location = {
        .procedure = index ? gct_guile_procedure_at(index, address) : NULL};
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
