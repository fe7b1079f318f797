#include "format/mlpd/place.h"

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
    size_t size = g_array_get_element_size(sorted);
    guint low = 0;
    for (guint high = sorted->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_places(sorted->data + middle * size, &place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
