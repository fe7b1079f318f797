/* Collects the rows of a story, folds repeats, and turns them into a table. */
#include "analyze/life/chronicle.h"

#include "analyze/life/holders.h"

#include <inttypes.h>

/* In a chapter, this many slots get a row of their own for each kind of event. */
#define SLOTS_SHOWN 3

struct told {
    struct gct_holding holding;
    uint64_t time_ns;
    uint64_t thread;
    uint64_t address;
    char *moment;
    char *what;
};

struct row {
    struct told first;
    uint64_t repeats;
    struct told *last; /* if there are repeats */
    bool takes_repeats;
    bool takes_any_slot;
};

struct gct_chronicle {
    bool folds;
    GArray *rows;
    guint chapter; /* its first row */
};

static void clear_told(struct told *told)
{
    g_free(told->moment);
    g_free(told->what);
}

static void clear_row(void *data)
{
    struct row *row = data;
    clear_told(&row->first);
    if (row->last)
        clear_told(row->last);
    g_free(row->last);
}

gct_chronicle *gct_chronicle_new(bool folds)
{
    gct_chronicle *chronicle = g_new(gct_chronicle, 1);
    *chronicle = (gct_chronicle){folds, g_array_new(FALSE, FALSE, sizeof(struct row)), 0};
    g_array_set_clear_func(chronicle->rows, clear_row);
    return chronicle;
}

static struct row *row_at(const gct_chronicle *chronicle, guint index)
{
    return &g_array_index(chronicle->rows, struct row, index);
}

void gct_chronicle_add(gct_chronicle *chronicle, const struct gct_episode *episode)
{
    const struct gct_event *event = episode->event;
    const struct told told = {
        .holding = {.entry = event->entry, .kind = event->kind, .slot = episode->slot},
        .time_ns = event->time_ns,
        .thread = event->thread,
        .address = episode->address,
        .moment = *episode->moment.text ? g_strdup(episode->moment.text) : NULL,
        .what = g_strdup(episode->what),
    };
    bool folds = chronicle->folds && !episode->stands_alone;
    unsigned of_kind = 0;
    for (guint i = chronicle->chapter; folds && i < chronicle->rows->len; i++) {
        struct row *row = row_at(chronicle, i);
        if (!row->takes_repeats || row->first.holding.kind != event->kind)
            continue;
        of_kind++;
        if (row->first.holding.slot != episode->slot && !row->takes_any_slot)
            continue;
        if (row->repeats++ > 0)
            clear_told(row->last);
        else
            row->last = g_new(struct told, 1);
        *row->last = told;
        return;
    }
    struct row row = {
        .first = told, .takes_repeats = folds, .takes_any_slot = of_kind == SLOTS_SHOWN};
    g_array_append_val(chronicle->rows, row);
}

void gct_chronicle_begin_chapter(gct_chronicle *chronicle)
{
    chronicle->chapter = chronicle->rows->len;
}

static void find_holders(const gct_chronicle *chronicle, const struct gct_subject *subject,
                         const struct gct_terms *terms)
{
    g_autoptr(GPtrArray) holdings = g_ptr_array_new();
    for (guint i = 0; i < chronicle->rows->len; i++) {
        struct row *row = row_at(chronicle, i);
        if (row->first.holding.slot)
            g_ptr_array_add(holdings, &row->first.holding);
        if (row->last && row->last->holding.slot)
            g_ptr_array_add(holdings, &row->last->holding);
    }
    gct_find_holders(subject, terms, holdings);
}

static char *words_of(const struct gct_subject *subject, const struct told *told)
{
    const struct gct_holding *holding = &told->holding;
    if (!holding->holder)
        return g_strdup(told->what);
    const char *type =
        gct_names_find(subject->names, GCT_NAMES_TYPE, holding->vtable, holding->entry).text;
    return g_strdup_printf("%s of %s 0x%" PRIx64, told->what, type ? type : "object",
                           holding->holder);
}

static char *words_of_row(const struct gct_subject *subject, const struct row *row)
{
    g_autofree char *first = words_of(subject, &row->first);
    GString *text = g_string_new(first);
    if (row->last) {
        g_autofree char *last = words_of(subject, row->last);
        g_string_append_printf(text, "; %" PRIu64 " more up to %" PRIu64, row->repeats,
                               row->last->holding.entry);
        if (row->last->moment)
            g_string_append_printf(text, " (%s)", row->last->moment);
        if (!g_str_equal(first, last))
            g_string_append_printf(text, ", the last %s", last);
    }
    return g_string_free(text, FALSE);
}

static struct gct_cell address_cell(uint64_t address)
{
    return address ? GCT_CELL(ADDRESS, u, address) : GCT_NO_CELL;
}

void gct_chronicle_end(gct_chronicle *chronicle, const struct gct_subject *subject,
                       const struct gct_terms *terms, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"entry", "Entry"}, {"time_ns", NULL},    {"collection", "When"},
        {"event", "Event"}, {"thread", "Thread"}, {"address", NULL},
        {"slot", NULL},     {"holder", NULL},     {"what", "What"},
    };
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Life"},
                                                   columns, G_N_ELEMENTS(columns));
    table->is_whole = table->hides_empty_columns = true;
    find_holders(chronicle, subject, terms);
    for (guint i = 0; i < chronicle->rows->len; i++) {
        const struct told *told = &row_at(chronicle, i)->first;
        g_autofree char *what = words_of_row(subject, row_at(chronicle, i));
        gct_table_add_row(
            table,
            (struct gct_cell[]){
                GCT_CELL(ID, u, told->holding.entry),
                gct_trace_has_clock(subject) ? GCT_CELL(TIME, u, told->time_ns) : GCT_NO_CELL,
                gct_text_cell(told->moment),
                gct_text_cell(gct_reader_event_type(subject->reader, told->holding.kind)->name),
                told->thread ? GCT_CELL(ID, u, told->thread) : GCT_NO_CELL,
                address_cell(told->address),
                address_cell(told->holding.slot),
                address_cell(told->holding.holder),
                gct_text_cell(what),
            });
    }
    g_array_unref(chronicle->rows);
    g_free(chronicle);
}
