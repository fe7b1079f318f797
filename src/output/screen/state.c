/* Handles keys, and keeps the user's place while the figures change; see state.h. */
#include "output/screen/state.h"

#include "output/screen/keys.h"
#include "report/live.h"
#include "report/notice.h"

#include <string.h>

/* The keys that sort, in the order of enum gct_site_column. */
#define SORT_KEYS "ghartn"

static int is_routine(const struct gct_notice *notice)
{
    return notice->code == GCT_NOTICE_TOP_ESTIMATED || notice->code == GCT_NOTICE_TOP_UNPROVEN ||
           notice->code == GCT_NOTICE_BATCHES;
}

/* A small screen shows only the first notice. One that most runs have must not hide one such as
 * that of lost events. */
static int compare_notices(const void *a, const void *b)
{
    return is_routine(*(void *const *)a) - is_routine(*(void *const *)b);
}

gct_figures *gct_figures_new(gct_live_view *view, gct_result *notices)
{
    g_ptr_array_sort(notices->notices, compare_notices);
    gct_figures *figures = g_rc_box_new(gct_figures);
    *figures = (gct_figures){view, notices};
    return figures;
}

static void clear_figures(void *data)
{
    gct_figures *figures = data;
    gct_live_view_free(figures->view);
    gct_result_free(figures->notices);
}

/* `figures` may be NULL. */
static void set_figures(gct_figures **place, gct_figures *figures)
{
    gct_figures *previous = *place;
    *place = figures ? g_rc_box_acquire(figures) : NULL;
    if (previous)
        g_rc_box_release_full(previous, clear_figures);
}

static int row_count(const struct gct_screen_state *state)
{
    return (int)state->shown->view->rows->len;
}

/* Returns the index of the row with this key, or -1. */
static int find_row(const gct_live_view *view, uint64_t key)
{
    for (guint i = 0; i < view->rows->len; i++)
        if (gct_live_row_at(view, i)->key == key)
            return (int)i;
    return -1;
}

/* An unknown name comes last. */
static int compare_names(const char *a, const char *b)
{
    return a && b ? g_ascii_strcasecmp(a, b) : !a - !b;
}

static int compare_rows(const void *first, const void *second, void *column)
{
    const struct gct_live_row *a = first;
    const struct gct_live_row *b = second;
    enum gct_site_column order = *(const enum gct_site_column *)column;
    if (order < GCT_SITES_TYPE)
        return gct_compare_live_rows(a, b, (enum gct_live_order)order);
    int by_site = compare_names(gct_name_of(a->site), gct_name_of(b->site));
    int result = order == GCT_SITES_NAME ? by_site : 0;
    result = result ? result : compare_names(gct_live_type_label(a), gct_live_type_label(b));
    return result ? result : gct_compare_live_rows(a, b, GCT_LIVE_BY_ALLOCATED);
}

static bool is_same_stack(const GPtrArray *a, const GPtrArray *b)
{
    bool is_same = a->len == b->len;
    for (guint i = 0; is_same && i < a->len; i++) {
        const struct gct_location *x = a->pdata[i];
        const struct gct_location *y = b->pdata[i];
        is_same = x && y ? g_strcmp0(x->name, y->name) == 0 && x->line == y->line : x == y;
    }
    return is_same;
}

/* A row's stacks change places as their figures change, and the one that is being read must stay.
 * If the shown figures no longer have it, the page keeps the older ones. */
static void follow_opened_stack(struct gct_screen_state *state)
{
    const struct gct_live_row *old =
        gct_live_row_at(state->opened->view, (size_t)state->opened_row);
    int index = find_row(state->shown->view, old->key);
    if (index < 0)
        return;
    const struct gct_live_row *row = gct_live_row_at(state->shown->view, (size_t)index);
    unsigned stack = 0;
    while (old->stack_count > 0 && stack < row->stack_count &&
           !is_same_stack(old->stacks[state->stack].frames, row->stacks[stack].frames))
        stack++;
    if (old->stack_count > 0 && stack == row->stack_count)
        return;
    state->stack = stack;
    state->opened_row = index;
    set_figures(&state->opened, state->shown);
}

/* Shows `figures` in the chosen order, and finds the selected row again. */
static void show(struct gct_screen_state *state, gct_figures *figures)
{
    bool keeps_row = state->has_chosen_row && row_count(state) > 0;
    uint64_t key =
        keeps_row ? gct_live_row_at(state->shown->view, (size_t)state->selected)->key : 0;
    set_figures(&state->shown, figures);
    g_array_sort_with_data(figures->view->rows, compare_rows, &state->order);
    int index = keeps_row ? find_row(figures->view, key) : 0;
    state->selected = index >= 0 ? index : MAX(MIN(state->selected, row_count(state) - 1), 0);
    if (state->opened)
        follow_opened_stack(state);
}

void gct_screen_init(struct gct_screen_state *state, const char *trace, enum gct_live_order order,
                     gct_figures *figures)
{
    *state = (struct gct_screen_state){.trace = trace, .order = (enum gct_site_column)order};
    gct_screen_update(state, figures);
}

void gct_screen_update(struct gct_screen_state *state, gct_figures *figures)
{
    set_figures(&state->latest, NULL);
    state->latest = figures;
    if (!state->is_frozen)
        show(state, figures);
}

void gct_screen_clear(struct gct_screen_state *state)
{
    set_figures(&state->latest, NULL);
    set_figures(&state->shown, NULL);
    set_figures(&state->opened, NULL);
    g_free(state->message);
}

void gct_screen_say(struct gct_screen_state *state, enum gct_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(state->message);
    state->message = g_strdup_vprintf(format, arguments);
    state->message_style = style;
    va_end(arguments);
}

static void go_to(struct gct_screen_state *state, enum gct_page page)
{
    state->page = page;
    state->first_line = 0;
    set_figures(&state->opened, NULL);
}

static void toggle_page(struct gct_screen_state *state, enum gct_page page)
{
    go_to(state, state->page == page ? GCT_PAGE_OVERVIEW : page);
}

static void sort_by(struct gct_screen_state *state, enum gct_site_column order)
{
    go_to(state, GCT_PAGE_OVERVIEW);
    state->order = order;
    state->has_chosen_row = row_count(state) > 0;
    state->first_row = 0;
    show(state, state->shown);
}

static void sort_by_neighbour(struct gct_screen_state *state, int step)
{
    int count = gct_is_by_code(state->shown->view->by) ? GCT_SITE_COLUMN_COUNT : GCT_SITES_NAME;
    sort_by(state, (enum gct_site_column)(((int)state->order + count + step) % count));
}

static void open_stack(struct gct_screen_state *state)
{
    if (row_count(state) == 0)
        return;
    go_to(state, GCT_PAGE_STACK);
    set_figures(&state->opened, state->shown);
    state->opened_row = state->selected;
    state->stack = 0;
    state->has_chosen_row = true;
}

static void turn_stack(struct gct_screen_state *state, int step)
{
    int count = (int)gct_live_row_at(state->opened->view, (size_t)state->opened_row)->stack_count;
    if (count < 2)
        return;
    state->stack = (unsigned)(((int)state->stack + count + step) % count);
    state->first_line = 0;
    follow_opened_stack(state);
}

static void go_sideways(struct gct_screen_state *state, int step)
{
    if (state->page == GCT_PAGE_OVERVIEW)
        sort_by_neighbour(state, step);
    else if (state->page == GCT_PAGE_STACK)
        turn_stack(state, step);
}

/* The overview moves its selection, and the other pages scroll. */
static void move(struct gct_screen_state *state, int lines)
{
    struct gct_viewport port = state->viewport;
    if (state->page != GCT_PAGE_OVERVIEW) {
        state->first_line = gct_viewport_at(port.first + lines, port.lines, port.total).first;
    } else if (row_count(state) > 0) {
        int row = MAX(MIN(state->selected + lines, row_count(state) - 1), 0);
        int first = port.first + (ABS(lines) > 1 ? lines : 0);
        state->first_row = CLAMP(first, row - MAX(port.lines - 1, 0), row);
        state->selected = row;
        state->has_chosen_row = true;
    }
}

static void toggle_freeze(struct gct_screen_state *state)
{
    state->is_frozen = !state->is_frozen;
    if (!state->is_frozen)
        show(state, state->latest);
}

/* Returns how many lines a key moves by, or 0. */
static int distance_of(int key, struct gct_viewport port)
{
    switch (key) {
    case GCT_KEY_UP:
    case 'k':
        return -1;
    case GCT_KEY_DOWN:
    case 'j':
        return 1;
    case GCT_KEY_PAGE_UP:
        return -MAX(port.lines, 1);
    case GCT_KEY_PAGE_DOWN:
        return MAX(port.lines, 1);
    case GCT_KEY_HOME:
        return -port.total;
    case GCT_KEY_END:
        return port.total;
    default:
        return 0;
    }
}

enum gct_screen_action gct_screen_press(struct gct_screen_state *state, int key)
{
    g_clear_pointer(&state->message, g_free);
    bool is_character = key > 0 && key < GCT_KEY_UP;
    key = is_character ? g_ascii_tolower((char)key) : key;
    const char *sort_key = is_character ? strchr(SORT_KEYS, key) : NULL;
    int distance = distance_of(key, state->viewport);
    if (key == 'q')
        return GCT_SCREEN_QUIT;
    if (key == 's')
        return GCT_SCREEN_TAKE_SNAPSHOT;
    if (sort_key)
        sort_by(state, (enum gct_site_column)(sort_key - SORT_KEYS));
    else if (distance != 0)
        move(state, distance);
    else if (key == GCT_KEY_LEFT || key == '<')
        go_sideways(state, -1);
    else if (key == GCT_KEY_RIGHT || key == '>' || key == GCT_KEY_TAB)
        go_sideways(state, 1);
    else if (key == GCT_KEY_ENTER && state->page == GCT_PAGE_OVERVIEW)
        open_stack(state);
    else if (key == GCT_KEY_ENTER || key == GCT_KEY_ESCAPE)
        go_to(state, GCT_PAGE_OVERVIEW);
    else if (key == 'f' || key == ' ')
        toggle_freeze(state);
    else if (key == 'p')
        toggle_page(state, GCT_PAGE_PAUSES);
    else if (key == 'i')
        toggle_page(state, GCT_PAGE_INFO);
    else if (key == '?')
        toggle_page(state, GCT_PAGE_HELP);
    return GCT_SCREEN_STAY;
}
