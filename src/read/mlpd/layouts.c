/* The parts that several layouts of records have in common. */
#include "read/mlpd/layouts.h"

void gct_mlpd_take_stack(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record)
{
    struct gct_mlpd_list *stack = &record->lists[GCT_MLPD_METHODS];
    if (!since(in, 13))
        require(in, gct_mlpd_take_unsigned(in) == 0);
    size_t count = take_frame_count(in);
    record->has_stack = true;
    stack->count = in->follows_methods ? count : 0;
    if (!in->follows_methods)
        gct_mlpd_skip_numbers(in, count);
    else if (since(in, 13))
        gct_mlpd_take_methods(in, stack->items, count);
    else
        for (size_t i = 0; i < count; i++)
            stack->items[i] = gct_mlpd_take_pointer(in);
}

void gct_mlpd_skip_items(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record,
                         gct_mlpd_item_taker *take, uint32_t count)
{
    record->has_head = false;
    record->items = in->next;
    record->item_count = count;
    record->take_item = take;
    for (struct gct_event item; count > 0 && !in->failure; count--)
        take(in, record, &item);
}
