/* A canvas is one picture of the screen, as a grid of characters with styles. The layout draws on a
 * canvas and knows nothing of terminals, and display.h copies the canvas to the terminal.
 *
 * All drawing goes through an area, which is a rectangle of the canvas. What falls outside the area
 * is left out, so no size of the terminal needs a case of its own. An area may be empty. */
#ifndef GCT_OUTPUT_SCREEN_CANVAS_H
#define GCT_OUTPUT_SCREEN_CANVAS_H

#include <glib.h>
#include <stdbool.h>
#include <wchar.h>

/* A style only stresses what the text already says, because a terminal may have no colour. */
enum gct_style {
    GCT_STYLE_PLAIN,
    GCT_STYLE_FAINT,
    GCT_STYLE_STRONG,
    GCT_STYLE_KEY,
    GCT_STYLE_GOOD,
    GCT_STYLE_WARNING,
    GCT_STYLE_ALERT,
    GCT_STYLE_HEAP,
    GCT_STYLE_RESIDENT,
    GCT_STYLE_RATE,
    GCT_STYLES
};

/* A character, up to two combining marks, and a terminator. */
#define GCT_GLYPH_LENGTH 4

/* One place on the screen. The place that the right half of a wide character covers has no text. */
struct gct_glyph {
    wchar_t text[GCT_GLYPH_LENGTH];
    enum gct_style style;
    bool is_reversed;
};

typedef struct {
    int width;
    int height;
    bool is_ascii;            /* the terminal's character set is not UTF-8 */
    struct gct_glyph *glyphs; /* line after line */
} gct_canvas;

gct_canvas *gct_canvas_new(int width, int height, bool is_ascii);
void gct_canvas_free(gct_canvas *canvas);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_canvas, gct_canvas_free)

struct gct_area {
    gct_canvas *canvas;
    int left;
    int top;
    int width;
    int height;
};

struct gct_area gct_whole_canvas(gct_canvas *canvas);

/* Each of these removes lines or columns from one side of `area`, as far as it has them, and
 * returns them. */
struct gct_area gct_take_top(struct gct_area *area, int lines);
struct gct_area gct_take_bottom(struct gct_area *area, int lines);
struct gct_area gct_take_left(struct gct_area *area, int columns);
struct gct_area gct_take_right(struct gct_area *area, int columns);

static inline const char *gct_symbol(struct gct_area area, const char *unicode, const char *ascii)
{
    return area.canvas->is_ascii ? ascii : unicode;
}

/* Returns `text` as the canvas shows it, which the caller frees. Each character that the terminal
 * would obey or cannot show has become \uXXXX. The functions below take any text, and do this
 * themselves. */
char *gct_showable(const gct_canvas *canvas, const char *text);

/* Returns how many columns `text` takes. */
int gct_text_width(const gct_canvas *canvas, const char *text);

/* These write on the first line of `area`, at its left or its right end, and remove the columns
 * that they have used from the area. */
void gct_write(struct gct_area *area, enum gct_style style, const char *text);
void gct_write_right(struct gct_area *area, enum gct_style style, const char *text);

/* Fills the first line of `area` with a horizontal line. */
void gct_draw_rule(struct gct_area area);

/* Swaps the foreground and the background of what has been drawn in `area`, and drops its colours.
 */
void gct_reverse(struct gct_area area);

#endif
