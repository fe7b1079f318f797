/* Builds the text of a route, and the list of its types. */
#include "report/heap_route.h"

#include "analyze/heap/paths.h"
#include "report/heap_snapshot.h"

const char *gct_step_type_text(const struct gct_route_step *step)
{
    return step->type ? step->type : "...";
}

const char *gct_step_field_text(const struct gct_route_step *step)
{
    return step->field == gct_ambiguous_field ? "(doubtful)" : step->field;
}

/* A word counts as a namespace only if both it and the word after its dot are capitalised. So a
 * file name such as main.c, in the name of an allocation site, stays whole. */
void gct_append_short_type(GString *text, const char *type)
{
    while (*type) {
        size_t length = 0;
        while (g_ascii_isalnum(type[length]) || type[length] == '_' || (guchar)type[length] > 127)
            length++;
        bool is_namespace =
            g_ascii_isupper(*type) && type[length] == '.' && g_ascii_isupper(type[length + 1]);
        length += type[length] != '\0';
        if (!is_namespace)
            g_string_append_len(text, type, (gssize)length);
        type += length;
    }
}

gct_worded_route gct_word_route(const struct gct_route *route)
{
    return gct_word_route_in(NULL, route);
}

gct_worded_route gct_word_route_in(const struct gct_snapshot *snapshot,
                                   const struct gct_route *route)
{
    GString *text = g_string_new(route->root ? route->root : gct_no_root_text(snapshot));
    uint64_t *types = g_new(uint64_t, route->steps->len);
    const struct gct_route_step *steps = (const void *)route->steps->data;
    for (guint i = 0; i < route->steps->len; i++) {
        /* A field is appended to the type before it, so none is shown after a gap. */
        const char *field = i > 0 && !steps[i - 1].type ? NULL : steps[i].field;
        if (field && field != gct_ambiguous_field)
            g_string_append_printf(text, ".%s", field);
        g_string_append(text, field == gct_ambiguous_field ? " ~> " : " -> ");
        gct_append_short_type(text, gct_step_type_text(&steps[i]));
        types[i] = (uintptr_t)gct_step_type_text(&steps[i]);
    }
    return (gct_worded_route){route, text, {types, route->steps->len}};
}

void gct_worded_route_clear(gct_worded_route *worded)
{
    if (worded->text)
        g_string_free(worded->text, TRUE);
    g_free((void *)worded->types.items);
}
