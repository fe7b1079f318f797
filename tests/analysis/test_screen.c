/* The view of `top` without a terminal: how text is shortened, the charts, the selection, and the
 * layout at every small size. tests/cli/test_top_screen.py has the rest. */
#include "output/screen/fitting.h"
#include "output/screen/keys.h"
#include "output/screen/layout.h"
#include "output/screen/panels.h"
#include "output/screen/parts.h"
#include "support/support.h"

#include <locale.h>

#define SECOND UINT64_C(1000000000)

static char *line_of(const gct_canvas *canvas, int y)
{
    GString *line = g_string_new(NULL);
    for (int x = 0; x < canvas->width; x++)
        for (const wchar_t *at = canvas->glyphs[y * canvas->width + x].text; *at; at++)
            g_string_append_unichar(line, (gunichar)*at);
    return g_string_free(line, FALSE);
}

static void assert_line(const gct_canvas *canvas, int y, const char *expected)
{
    g_autofree char *line = line_of(canvas, y);
    assert_string_equal(g_strchomp(line), expected);
}

static void assert_written(void (*write)(struct gct_area *, enum gct_style, const char *),
                           const char *text, int width, const char *expected)
{
    g_autoptr(gct_canvas) canvas = gct_canvas_new(width, 1, false);
    struct gct_area area = gct_whole_canvas(canvas);
    write(&area, GCT_STYLE_PLAIN, text);
    assert_line(canvas, 0, expected);
}

static void a_name_first_loses_what_says_least(void **state)
{
    (void)state;
    const char *name = "Shop.Orders.Cache`1<Shop.Order>:Remember (int,string)";
    assert_written(gct_write_name, name, 53, name);
    assert_written(gct_write_name, name, 52, "Shop.Orders.Cache`1<Shop.Order>:Remember");
    assert_written(gct_write_name, name, 39, "Cache`1<Order>:Remember");
    assert_written(gct_write_name, name, 22, "Cache`1<…>:Remember");
    assert_written(gct_write_name, name, 16, "Cache`…:Remember");
    assert_written(gct_write_name, "System.Collections.Map`2<System.Int32,Shop.Order>[]", 20,
                   "Map`2<Int32,Order>[]");
    assert_written(gct_write_name, "nix::eval::State::call(nix::Value&) const", 20,
                   "State::call const");
    assert_written(gct_write_name, "(wrapper alloc) object:New (intptr)", 30,
                   "(wrapper alloc) object:New");
    assert_written(gct_write_name, "漢字漢字漢字漢字", 8, "漢…漢字");
    assert_written(gct_write_path, "/src/shop/cache.cs:12", 14, "…/cache.cs:12");
    assert_written(gct_write_path, "/src/shop/cache.cs:12", 9, "…he.cs:12");
    assert_written(gct_write_command, "/usr/bin/mono /srv/shop/app.exe -v", 24,
                   "…/mono …/app.exe -v");
}

static void assert_site(int width, bool needs_line, const char *expected)
{
    g_autoptr(gct_canvas) canvas = gct_canvas_new(width, 1, false);
    struct gct_area area = gct_whole_canvas(canvas);
    gct_write_site(&area, GCT_STYLE_PLAIN, "Shop.InvoiceController:LoadInvoice (int)", "shop.cs",
                   14, needs_line);
    assert_line(canvas, 0, expected);
}

static void a_site_keeps_its_class_unless_only_the_line_tells_rows_apart(void **state)
{
    (void)state;
    assert_site(41, false, "InvoiceController:LoadInvoice  shop.cs:14");
    assert_site(33, false, "InvoiceController:LoadInvoice :14");
    assert_site(32, false, "InvoiceController:LoadInvoice");
    assert_site(29, true, "InvoiceContr…:LoadInvoice :14");
}

static void what_a_terminal_cannot_show_is_escaped(void **state)
{
    (void)state;
    assert_written(gct_write, "\u0301e\u0301\u0302\u0303\033", 30,
                   "\\u0301e\u0301\u0302\\u0303\\u001b");
    assert_written(gct_write, "a漢字", 4, "a漢");
    g_autoptr(gct_canvas) canvas = gct_canvas_new(30, 1, true);
    struct gct_area area = gct_whole_canvas(canvas);
    gct_write(&area, GCT_STYLE_PLAIN, "é 12 µs");
    assert_line(canvas, 0, "\\u00e9 12 us");
}

static void the_clock_grows_with_the_run(void **state)
{
    (void)state;
    assert_string_equal(gct_clock_text(60 * SECOND - 1).text, "0:59");
    assert_string_equal(gct_clock_text(3607 * SECOND).text, "1:00:07");
    assert_string_equal(gct_clock_text((2 * 86400 + 61) * SECOND).text, "2d 0:01:01");
}

static void a_chart_keeps_a_spike_and_leaves_the_unknown_empty(void **state)
{
    (void)state;
    g_autoptr(gct_live_view) view = gct_live_view_new();
    view->point_count = 300;
    view->now_ns = 300 * SECOND;
    view->heap_bytes = 400;
    view->used_bytes = GCT_LIVE_UNKNOWN;
    for (unsigned i = 0; i < view->point_count; i++) {
        view->points[i].heap_bytes = i == 100 ? 400 : i == 205 ? 800 : GCT_LIVE_UNKNOWN;
        view->points[i].used_bytes = GCT_LIVE_UNKNOWN;
    }
    view->points[206].heap_bytes = 200;
    g_autoptr(gct_canvas) canvas = gct_canvas_new(30, 4, false);
    gct_draw_charts(gct_whole_canvas(canvas), view);
    assert_line(canvas, 0, "Heap 400 B");
    assert_line(canvas, 1, "                    █");
    assert_line(canvas, 2, "          ███████████▄▄▄▄▄▄▄▄▄");
    assert_line(canvas, 3, "0:00      max 800 B       5:00");
}

/* The rows have the keys in `keys`, one letter each, and come in that order. Each has the stacks in
 * `stacks`, whose frames are named by one letter too. */
static gct_figures *figures_with(const char *keys, const char *stacks)
{
    static struct gct_location locations[128];
    static char names[128][80];
    for (int i = 'A'; i <= 'z'; i++) {
        g_snprintf(names[i], sizeof names[i], "%c.漢字e\u0301.List<a<b>>:Method\033 (int,漢字)", i);
        locations[i] = (struct gct_location){.name = names[i],
                                             .function = names[i],
                                             .file = "/src/漢字/file.cs",
                                             .short_file = "漢字/file.cs",
                                             .line = (uint32_t)i};
    }
    gct_live_view *view = gct_live_view_new();
    view->by = GCT_ALLOCS_BY_SITE;
    view->command = names['C'];
    view->point_count = view->recent_pause_count = 3;
    view->points[1] = (struct gct_live_point){UINT64_MAX - 1, 1, 2, UINT64_MAX - 1, 3};
    view->recent_pauses[0] =
        (struct gct_pause){.start_ns = UINT64_MAX - 1, .site = &locations['P']};
    for (const char *key = keys; *key; key++) {
        struct gct_live_row row = {.key = (uint64_t)*key,
                                   .type = names['T'],
                                   .site = &locations[(int)*key],
                                   .growth_bytes = strlen(key)};
        for (const char *stack = stacks; *stack; stack++) {
            GPtrArray *frames = g_ptr_array_new();
            g_ptr_array_add(frames, &locations[(int)*stack]);
            g_ptr_array_add(frames, NULL);
            row.stacks[row.stack_count++].frames = frames;
        }
        g_array_append_val(view->rows, row);
    }
    return gct_figures_new(view, gct_result_new());
}

static int selected_key(const struct gct_screen_state *screen)
{
    return (int)gct_live_row_at(screen->shown->view, (size_t)screen->selected)->key;
}

static void the_selection_follows_the_top_until_a_row_is_chosen(void **state)
{
    (void)state;
    struct gct_screen_state screen;
    gct_screen_init(&screen, "trace", GCT_LIVE_BY_GROWTH, figures_with("abc", ""));
    gct_screen_update(&screen, figures_with("cab", ""));
    assert_int_equal(selected_key(&screen), 'c');
    gct_screen_press(&screen, GCT_KEY_DOWN);
    gct_screen_update(&screen, figures_with("dbca", ""));
    assert_int_equal(selected_key(&screen), 'a');
    gct_screen_update(&screen, figures_with("db", ""));
    assert_int_equal(selected_key(&screen), 'b');
    gct_screen_clear(&screen);
}

static void an_open_stack_stays_when_it_moves_or_leaves_the_view(void **state)
{
    (void)state;
    struct gct_screen_state screen;
    gct_screen_init(&screen, "trace", GCT_LIVE_BY_GROWTH, figures_with("ab", "XY"));
    gct_screen_press(&screen, GCT_KEY_ENTER);
    gct_screen_press(&screen, GCT_KEY_RIGHT);
    gct_figures *last_with_stack = figures_with("ba", "ZXY");
    gct_screen_update(&screen, last_with_stack);
    gct_screen_update(&screen, figures_with("ab", "ZX"));
    gct_screen_update(&screen, figures_with("b", "Y"));
    assert_ptr_equal(screen.opened, last_with_stack);
    assert_int_equal(screen.opened_row, 1);
    assert_int_equal(screen.stack, 2);
    gct_screen_clear(&screen);
}

static void assert_whole_lines(struct gct_screen_state *screen, int width, int height)
{
    g_autoptr(gct_canvas) canvas = gct_canvas_new(width, height, (width + height) % 5 == 0);
    screen->viewport = gct_lay_out(canvas, screen);
    for (int y = 0; y < height; y++) {
        g_autofree char *line = line_of(canvas, y);
        assert_int_equal(gct_text_width(canvas, line), width);
        assert_true(!canvas->is_ascii || g_str_is_ascii(line));
        if (y == height - 1 && y > 0)
            assert_non_null(strstr(line, width >= (int)strlen("q Quit") ? "q Quit" : "q"));
    }
}

static void every_page_fits_every_size(void **state)
{
    (void)state;
    static const int heights[] = {1, 2, 3, 4, 7, 12, 17, 24, 46};
    static const int keys[] = {GCT_KEY_END, 'n', 'f', GCT_KEY_ENTER, 'p', 'i', '?', 'r'};
    for (int width = 1; width <= 150; width += width < 12 ? 1 : 7) {
        for (size_t i = 0; i < G_N_ELEMENTS(heights); i++) {
            struct gct_screen_state screen;
            gct_screen_init(&screen, "trace", GCT_LIVE_BY_GROWTH,
                            figures_with(width % 3 ? "abcdef" : "", "XY"));
            for (size_t k = 0; k < G_N_ELEMENTS(keys); k++) {
                assert_whole_lines(&screen, width, heights[i]);
                gct_screen_press(&screen, keys[k]);
                if (k % 2)
                    gct_screen_say(&screen, GCT_STYLE_PLAIN, "漢字 漢字漢字 e\u0301 message");
            }
            gct_screen_clear(&screen);
        }
    }
}

int main(void)
{
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_first_loses_what_says_least),
        cmocka_unit_test(a_site_keeps_its_class_unless_only_the_line_tells_rows_apart),
        cmocka_unit_test(what_a_terminal_cannot_show_is_escaped),
        cmocka_unit_test(the_clock_grows_with_the_run),
        cmocka_unit_test(a_chart_keeps_a_spike_and_leaves_the_unknown_empty),
        cmocka_unit_test(the_selection_follows_the_top_until_a_row_is_chosen),
        cmocka_unit_test(an_open_stack_stays_when_it_moves_or_leaves_the_view),
        cmocka_unit_test(every_page_fits_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
