/* Gives analyses, which may not include symbols/, the names of native variables. */
#include "trace/variables.h"

#include "symbols/native_names.h"

void gct_look_up_variables(const struct gct_context *context,
                           bool (*consume)(void *state, const struct gct_event *events,
                                           size_t count),
                           void *state)
{
    if (!gct_names_are_looked_up(context->names))
        return;
    struct gct_native_names found =
        gct_native_names_find(context->reader, GCT_NATIVE_VARIABLES, NULL, 0);
    if (found.events->len > 0)
        consume(state, (const void *)found.events->data, found.events->len);
    gct_native_names_clear(&found);
}
