/* Joins the names of a procedure and of the definition around it; see procedure_names.h. */
#include "procedure_names.h"

#include "../names.h"
#include "nesting.h"

#include <string.h>

#define ANONYMOUS "lambda"

static void append_name(struct gct_language_frame *frame, const char *text)
{
    static const char suffix[] = "-procedure";
    size_t length = strlen(text);
    /* `define-inlinable` and `define-record-type` give a procedure `f` the name `% f-procedure` or
     * `%f-procedure`. */
    if (*text == '%' && length > sizeof suffix + 1 &&
        strcmp(text + length - strlen(suffix), suffix) == 0) {
        text += text[1] == ' ' ? 2 : 1;
        length = strlen(text) - strlen(suffix);
    }
    gct_language_append_part(frame->function, sizeof frame->function, text, length);
}

static void append_definition(struct gct_language_frame *frame,
                              const struct gct_guile_procedure *definition)
{
    append_name(frame, *definition->name ? definition->name : ANONYMOUS);
    if (!*definition->name && frame->start_line != 0) {
        append_name(frame, " on line ");
        gct_language_append_number(frame->function, sizeof frame->function,
                                   definition->position.line);
    }
}

static void append_nested_name(const struct gct_guile_index *index,
                               const struct gct_guile_procedure *procedure,
                               struct gct_language_frame *frame)
{
    /* The call that takes an anonymous procedure often begins on the line before it. */
    uint32_t line = procedure->position.line - (*procedure->name ? 0 : 1);
    const struct gct_guile_procedure *definition =
        gct_guile_definition_at(index, procedure->position, line);
    /* All the procedures that one use of a macro makes can have the same position. */
    if (!definition || gct_guile_is_same(definition->position, procedure->position) ||
        (*procedure->name && strcmp(procedure->name, definition->name) == 0)) {
        append_definition(frame, procedure);
        return;
    }
    append_name(frame, *procedure->name ? procedure->name : ANONYMOUS);
    append_name(frame, " in ");
    append_definition(frame, definition);
}

void gct_guile_name_procedure(const struct gct_guile_index *index,
                              const struct gct_guile_procedure *procedure,
                              struct gct_language_frame *frame)
{
    if (!procedure) {
        append_name(frame, "[unnamed Scheme code]");
        frame->role = GCT_ROLE_PROGRAM;
        return;
    }
    struct gct_guile_source_file file = gct_guile_file_of(index, procedure->position);
    gct_language_append(frame->file, sizeof frame->file, file.path);
    frame->role = file.role;
    if (gct_guile_is_top_level(index, procedure)) {
        append_name(frame, "top level");
        return;
    }
    frame->start_line = *file.path ? procedure->position.line : 0;
    append_nested_name(index, procedure, frame);
}
