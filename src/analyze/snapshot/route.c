#include "analyze/snapshot/route.h"

struct gct_route *gct_route_new(const char *root, const char *root_kind)
{
    gct_route *route = g_new(gct_route, 1);
    *route =
        (gct_route){root, root_kind, g_string_new(root ? root : "(no root)"), g_string_new(NULL)};
    return route;
}

void gct_route_free(struct gct_route *route)
{
    g_string_free(route->text, TRUE);
    g_string_free(route->path, TRUE);
    g_free(route);
}

/* Only a capitalised word before another counts as a namespace, which spares names of files. */
static void append_without_namespaces(GString *text, const char *type)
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

void gct_route_add(gct_route *route, const char *field, const char *type)
{
    if (field)
        g_string_append_printf(route->text, ".%s", field);
    append_without_namespaces(g_string_append(route->text, " -> "), type);
    g_string_append_printf(route->path, "%s%s", route->path->len > 0 ? " > " : "", type);
}
