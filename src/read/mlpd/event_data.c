/* Makes the copies of texts and lists that a batch owns. */
#include "read/mlpd/event_data.h"

#include <gctrail/record.h>

static const struct gct_u64_list *copy_list(const struct gct_mlpd_list *list,
                                            struct gct_batch *batch)
{
    struct gct_u64_list *copy = g_malloc(sizeof *copy + list->count * sizeof *list->items);
    *copy = (struct gct_u64_list){(const uint64_t *)(copy + 1), list->count};
    memcpy(copy + 1, list->items, list->count * sizeof *list->items);
    g_ptr_array_add(batch->data, copy);
    return copy;
}

void gct_mlpd_keep_data(const struct gct_event_type *type, const struct gct_mlpd_list *list,
                        struct gct_event *event, struct gct_batch *batch)
{
    size_t capacity = GCT_MAX_EVENT_DATA;
    for (unsigned i = 0; i < type->field_count; i++) {
        gct_value *value = &event->as.values[i];
        if (type->fields[i].type == GCT_FIELD_LIST) {
            value->list = copy_list(list++, batch);
        } else if (type->fields[i].type == GCT_FIELD_TEXT) {
            const char *text = value->text ? value->text : "";
            size_t length = strnlen(text, capacity);
            capacity -= length;
            g_ptr_array_add(batch->data, (void *)(value->text = g_strndup(text, length)));
        }
    }
}
