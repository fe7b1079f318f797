/* A path in words: static Hub.Instance -> Hub.Listeners -> List<Action>._items -> Action[]. */
#ifndef GCT_ANALYZE_SNAPSHOT_ROUTE_H
#define GCT_ANALYZE_SNAPSHOT_ROUTE_H

#include "analyze/table.h"

/* Stands for any number of objects that are left out. */
#define GCT_ROUTE_GAP "..."

/* In place of the field of a doubtful reference, which is drawn as ~> for ->. */
#define GCT_DOUBTFUL_FIELD "(doubtful)"

struct gct_route {
    const char *root; /* its label; NULL if no root holds the object */
    const char *root_kind;
    GString *text; /* for people: with fields, and without namespaces */
    GArray *types; /* in full, as the items of `path` */
    struct gct_u64_list path;
};

struct gct_route *gct_route_new(const char *root, const char *root_kind);
void gct_route_free(struct gct_route *route);
typedef struct gct_route gct_route;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_route, gct_route_free)

/* `field` is that of the object before, or NULL. `type` must outlive the route. */
void gct_route_add(gct_route *route, const char *field, const char *type);

/* The columns that every table gives to a route, and their cells, which last as long as it does.
 * The text shows only the last, as the table's note. */
#define GCT_ROUTE_KEY "route"
/* clang-format off */
#define GCT_ROUTE_COLUMNS {"root", NULL}, {"root_kind", NULL}, {"path", NULL}, {GCT_ROUTE_KEY, NULL}
/* clang-format on */
#define GCT_ROUTE_CELLS(route)                                       \
    gct_text_cell((route)->root), gct_text_cell((route)->root_kind), \
        GCT_CELL(TEXT_LIST, list, &(route)->path), gct_text_cell((route)->text->str)

#endif
