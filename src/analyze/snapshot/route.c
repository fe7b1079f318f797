#include "analyze/snapshot/route.h"

struct gct_route *gct_route_new(const char *root, const char *root_kind)
{
    gct_route *route = g_new(gct_route, 1);
    *route = (gct_route){root,
                         root_kind,
                         g_string_new(root ? root : "(no root)"),
                         g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         {NULL, 0}};
    return route;
}

void gct_route_free(struct gct_route *route)
{
    g_string_free(route->text, TRUE);
    g_array_unref(route->types);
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
    bool is_doubtful = g_strcmp0(field, GCT_DOUBTFUL_FIELD) == 0;
    if (field && !is_doubtful)
        g_string_append_printf(route->text, ".%s", field);
    append_without_namespaces(g_string_append(route->text, is_doubtful ? " ~> " : " -> "), type);
    g_array_append_vals(route->types, &(uint64_t){(uintptr_t)type}, 1);
    route->path = (struct gct_u64_list){(const void *)route->types->data, route->types->len};
}
