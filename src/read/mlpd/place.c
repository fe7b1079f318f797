/* Sorts and searches arrays by place. */
#include "read/mlpd/place.h"

#include "base/sorted.h"

static int compare_places(const void *left, const void *right)
{
    const struct gct_mlpd_place *a = left;
    const struct gct_mlpd_place *b = right;
    return gct_mlpd_precedes(*b, *a) - gct_mlpd_precedes(*a, *b);
}

void gct_mlpd_sort_by_place(GArray *array)
{
    g_array_sort(array, compare_places);
}

guint gct_mlpd_count_up_to(GArray *sorted, struct gct_mlpd_place place)
{
    return (guint)gct_count_up_to(sorted->data, sorted->len, g_array_get_element_size(sorted),
                                  &place, compare_places);
}
