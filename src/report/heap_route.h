/* Puts a route into words and table cells, such as:
 *
 *     static Hub.Instance -> Hub.Listeners -> List<Action>._items -> Action[]
 *
 * An ambiguous reference is drawn as ~>, and a gap as three dots. */
#ifndef GCT_REPORT_HEAP_ROUTE_H
#define GCT_REPORT_HEAP_ROUTE_H

#include "analyze/heap/route.h"
#include "analyze/heap/snapshots.h"
#include "report/table.h"

typedef struct {
    const struct gct_route *route;
    GString *text;             /* for people: with fields, and without namespaces */
    struct gct_u64_list types; /* for programs: the full name of each step's type */
} gct_worded_route;

/* The route must outlive the result. The second function is for a route in a snapshot that may be
 * incomplete. */
gct_worded_route gct_word_route(const struct gct_route *route);
gct_worded_route gct_word_route_in(const struct gct_snapshot *snapshot,
                                   const struct gct_route *route);
void gct_worded_route_clear(gct_worded_route *worded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_worded_route, gct_worded_route_clear)

/* Appends the name of a type without its namespaces. */
void gct_append_short_type(GString *text, const char *type);

/* These return the texts for a step's type and field. A field without a name gives NULL. */
const char *gct_step_type_text(const struct gct_route_step *step);
const char *gct_step_field_text(const struct gct_route_step *step);

/* The columns that every table uses for a route, and their cells for a gct_worded_route. The text
 * output shows only the last column, which a table has among its `notes`. */
#define GCT_ROUTE_KEY "route"
/* clang-format off */
#define GCT_ROUTE_COLUMNS {"root", NULL}, {"root_kind", NULL}, {"path", NULL}, {GCT_ROUTE_KEY, NULL}
/* clang-format on */
#define GCT_ROUTE_CELLS(worded)                                                    \
    gct_text_cell((worded).route->root), gct_text_cell((worded).route->root_kind), \
        GCT_CELL(TEXT_LIST, list, &(worded).types), gct_text_cell((worded).text->str)

#endif
