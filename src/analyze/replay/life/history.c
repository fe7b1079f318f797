/* Collects the rows of an object's history, and folds repeats as they arrive. */
#include "analyze/replay/life/history.h"

/* For each kind of event, this many slots get a row of their own. One more row takes the rest. */
#define SLOTS_SHOWN 3

static void clear_row(void *row)
{
    g_free(((struct gct_history_row *)row)->last);
}

void gct_history_init(struct gct_history *history, bool folds)
{
    *history = (struct gct_history){g_array_new(FALSE, FALSE, sizeof(struct gct_history_row)),
                                    .folds = folds};
    g_array_set_clear_func(history->rows, clear_row);
}

void gct_history_clear(struct gct_history *history)
{
    g_array_unref(history->rows);
}

void gct_history_add(struct gct_history *history, struct gct_life_event event)
{
    bool folds =
        history->folds && (event.action == GCT_LIFE_MOVED || event.action == GCT_LIFE_RESIZED ||
                           event.action >= GCT_LIFE_MENTIONED);
    unsigned rows_of_kind = 0;
    for (guint i = history->first_foldable; folds && i < history->rows->len; i++) {
        struct gct_history_row *row = gct_history_row(history, i);
        if (!row->takes_repeats || row->first.kind != event.kind ||
            row->first.action != event.action)
            continue;
        rows_of_kind++;
        bool is_same_place =
            row->first.slot == event.slot && (event.slot || row->first.holder == event.holder);
        if (!is_same_place && !row->takes_any_slot)
            continue;
        if (row->repeats++ == 0)
            row->last = g_new(struct gct_life_event, 1);
        *row->last = event;
        return;
    }
    struct gct_history_row row = {
        .first = event, .takes_repeats = folds, .takes_any_slot = rows_of_kind == SLOTS_SHOWN};
    g_array_append_val(history->rows, row);
}

void gct_history_restart_folding(struct gct_history *history)
{
    history->first_foldable = history->rows->len;
}
