/* The table of the other objects that have been at the address asked about. */
#ifndef GCT_ANALYZE_LIFE_OTHERS_H
#define GCT_ANALYZE_LIFE_OTHERS_H

#include "analyze/life/tenancy.h"

void gct_add_other_tenants(const gct_tenancy *tenancy, struct gct_result *result);

static inline struct gct_cell gct_object_type_cell(const gct_names *names,
                                                   const struct gct_object *object)
{
    return gct_text_cell(gct_names_find(names, GCT_NAMES_TYPE, object->vtable, object->since).text);
}

static inline struct gct_cell gct_object_size_cell(const struct gct_object *object)
{
    return object->flags & GCT_OBJECT_UNSIZED ? GCT_NO_CELL
                                              : GCT_CELL(COUNT, u, object->extent.size);
}

#endif
