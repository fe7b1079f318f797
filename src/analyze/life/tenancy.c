/* Keeps the list of an address's tenants, and folds repeats as they arrive. */
#include "analyze/life/tenancy.h"

/* What tenants must share in order to fold. Its bytes are a hash key, so it has no padding. */
struct likeness {
    struct gct_extent extent;
    uint64_t vtable;
    uint64_t type; /* the address of its name, since a vtable can be reused */
    uint64_t leaving;
    uint64_t is_later; /* than the entry asked about */
};

gct_tenancy gct_tenancy_new(const gct_names *names, const struct gct_life_query *query)
{
    return (gct_tenancy){
        .tenants = g_array_new(FALSE, FALSE, sizeof(struct gct_tenant)),
        .gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .names = names,
        .query = query,
        .groups =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void gct_tenancy_clear(gct_tenancy *tenancy)
{
    g_hash_table_unref(tenancy->groups);
    g_array_unref(tenancy->gaps);
    g_array_unref(tenancy->tenants);
}

/* Adds the tenant to an earlier one like it. False if it has to stay on its own. */
static bool fold(gct_tenancy *tenancy, guint index)
{
    const struct gct_tenant *tenant = gct_tenant_at(tenancy, index);
    const struct gct_object *object = &tenant->object;
    uint64_t entry = tenancy->query->entry;
    bool is_later = tenant->there_from > entry;
    bool may_be_chosen =
        !is_later && (tenant == gct_last_tenant(tenancy) || tenant[1].there_from > entry);
    if (may_be_chosen || tenant->left_at == entry)
        return false;
    const char *type =
        gct_names_find(tenancy->names, GCT_NAMES_TYPE, object->vtable, object->since).text;
    const struct likeness likeness = {object->extent, object->vtable, (uintptr_t)type,
                                      tenant->leaving, is_later};
    g_autoptr(GBytes) key = g_bytes_new(&likeness, sizeof likeness);
    void *group = NULL;
    if (!g_hash_table_lookup_extended(tenancy->groups, key, NULL, &group)) {
        g_hash_table_insert(tenancy->groups, g_steal_pointer(&key), GUINT_TO_POINTER(index));
        return false;
    }
    struct gct_tenant *first = gct_tenant_at(tenancy, GPOINTER_TO_UINT(group));
    first->repeats++;
    first->last_since = object->since;
    first->left_at = tenant->left_at;
    return true;
}

static void fold_all_but(gct_tenancy *tenancy, guint spared)
{
    while (tenancy->query->folds && tenancy->settled + spared < tenancy->tenants->len) {
        if (fold(tenancy, tenancy->settled))
            g_array_remove_index(tenancy->tenants, tenancy->settled);
        else
            tenancy->settled++;
    }
}

void gct_tenancy_add(gct_tenancy *tenancy, struct gct_tenant tenant)
{
    tenant.last_since = tenant.object.since;
    g_array_append_val(tenancy->tenants, tenant);
    fold_all_but(tenancy, 2);
}

void gct_tenancy_end(gct_tenancy *tenancy)
{
    fold_all_but(tenancy, 0);
}

const struct gct_tenant *gct_chosen_tenant(const gct_tenancy *tenancy)
{
    for (guint i = tenancy->tenants->len; i-- > 0;)
        if (gct_tenant_at(tenancy, i)->there_from <= tenancy->query->entry)
            return gct_tenant_at(tenancy, i);
    return NULL;
}
