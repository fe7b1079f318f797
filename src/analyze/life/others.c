/* Chooses which other tenants of an address to show, and lists them.
 *
 * Someone who asks about a dangling pointer wants the object that was freed too early. That is
 * seldom the latest tenant: it is an unusual one, followed by many that are alike. So a list that
 * is too long keeps both the rows nearest to the object asked about and the rarest. */
#include "analyze/life/others.h"

#include <inttypes.h>

#define NEAREST_SHOWN 10U
#define RAREST_SHOWN 10U

/* Only a folded list has the last one. */
static const struct gct_column columns[] = {
    {"from", "From"},     {"until", "Until"}, {"address", "Object"},
    {"size", "Bytes"},    {"left", "Left"},   {"moved_to", "Moved to"},
    {"vtable", "Vtable"}, {"type", "Type"},   {"repeats", "Repeated"},
};

static void add_row(const gct_tenancy *tenancy, const struct gct_tenant *tenant,
                    struct gct_table *table)
{
    static const char *const leavings[] = {
        [GCT_MOVED_AWAY] = "moved",      [GCT_WAS_FREED] = "freed", [GCT_WAS_UNLOADED] = "unloaded",
        [GCT_WAS_REPLACED] = "replaced", [GCT_WAS_MISSED] = "died", [GCT_LOST_SIGHT] = "lost sight",
    };
    const struct gct_object *object = &tenant->object;
    struct gct_cell type = gct_object_type_cell(tenancy->names, object);
    bool shows_move = tenant->leaving == GCT_MOVED_AWAY && tenant->repeats == 0;
    g_autofree char *repeats = tenant->repeats == 0
                                   ? NULL
                                   : g_strdup_printf("%" PRIu64 " objects, the last from %" PRIu64,
                                                     tenant->repeats + 1, tenant->last_since);
    gct_table_add_row(
        table,
        (struct gct_cell[]){
            GCT_CELL(ID, u, object->since),
            tenant->leaving == GCT_STAYED ? GCT_NO_CELL : GCT_CELL(ID, u, tenant->left_at),
            GCT_CELL(ADDRESS, u, object->extent.start),
            gct_object_size_cell(object),
            gct_text_cell(leavings[tenant->leaving]),
            shows_move ? GCT_CELL(ADDRESS, u, tenant->moved_to) : GCT_NO_CELL,
            type.type == GCT_CELL_NONE && object->vtable ? GCT_CELL(ADDRESS, u, object->vtable)
                                                         : GCT_NO_CELL,
            type,
            gct_text_cell(repeats),
        });
}

/* Marks the hidden tenant with the fewest repeats. Among equals, one that begins at the address
 * comes first, since that is where a reference points, and then the earliest. */
static void show_rarest(const gct_tenancy *tenancy, bool *is_shown)
{
    guint best = 0;
    uint64_t best_rank = UINT64_MAX;
    for (guint i = 0; i < tenancy->tenants->len; i++) {
        const struct gct_tenant *tenant = gct_tenant_at(tenancy, i);
        uint64_t rank =
            2 * tenant->repeats + (tenant->object.extent.start != tenancy->query->address);
        if (!is_shown[i] && rank < best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    is_shown[best] = true;
}

/* Returns a flag for each tenant, to be freed. */
static bool *choose_rows(const gct_tenancy *tenancy, const struct gct_tenant *chosen)
{
    guint count = tenancy->tenants->len;
    bool *is_shown = g_new0(bool, count);
    guint middle = chosen ? (guint)(chosen - gct_tenant_at(tenancy, 0)) : 0;
    guint nearest = tenancy->query->folds ? MIN(count, NEAREST_SHOWN + 1) : count;
    guint first = MIN(middle - MIN(middle, nearest / 2), count - nearest);
    for (guint i = first; i < first + nearest; i++)
        is_shown[i] = true;
    for (guint i = 0; i < MIN(count - nearest, RAREST_SHOWN); i++)
        show_rarest(tenancy, is_shown);
    return is_shown;
}

void gct_add_other_tenants(const gct_tenancy *tenancy, struct gct_result *result)
{
    bool folds = tenancy->query->folds;
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"others", "Other objects at this address, for ADDRESS@FROM"},
        columns, G_N_ELEMENTS(columns) - !folds);
    table->hides_empty_columns = true;
    const struct gct_tenant *chosen = gct_chosen_tenant(tenancy);
    g_autofree bool *is_shown = choose_rows(tenancy, chosen);
    uint64_t hidden = 0;
    for (guint i = 0; i < tenancy->tenants->len; i++) {
        const struct gct_tenant *tenant = gct_tenant_at(tenancy, i);
        if (!is_shown[i])
            hidden += tenant->repeats + 1;
        else if (tenant != chosen)
            add_row(tenancy, tenant, table);
    }
    if (hidden > 0)
        gct_result_add_notice(
            result, "%" PRIu64 " more objects have been at this address; --all lists them", hidden);
}
