/* Puts text on a canvas; see canvas.h. Widths come from wcwidth, as those of ncurses do. */
#include "output/screen/canvas.h"

#include "report/cell_text.h"

gct_canvas *gct_canvas_new(int width, int height, bool is_ascii)
{
    size_t count = (size_t)width * (size_t)height;
    gct_canvas *canvas = g_new(gct_canvas, 1);
    *canvas = (gct_canvas){width, height, is_ascii, g_new(struct gct_glyph, count)};
    for (size_t i = 0; i < count; i++)
        canvas->glyphs[i] = (struct gct_glyph){.text = L" "};
    return canvas;
}

void gct_canvas_free(gct_canvas *canvas)
{
    g_free(canvas->glyphs);
    g_free(canvas);
}

struct gct_area gct_whole_canvas(gct_canvas *canvas)
{
    return (struct gct_area){canvas, 0, 0, canvas->width, canvas->height};
}

struct gct_area gct_take_top(struct gct_area *area, int lines)
{
    struct gct_area taken = *area;
    taken.height = CLAMP(lines, 0, area->height);
    area->top += taken.height;
    area->height -= taken.height;
    return taken;
}

struct gct_area gct_take_bottom(struct gct_area *area, int lines)
{
    struct gct_area taken = *area;
    *area = gct_take_top(&taken, taken.height - lines);
    return taken;
}

struct gct_area gct_take_left(struct gct_area *area, int columns)
{
    struct gct_area taken = *area;
    taken.width = CLAMP(columns, 0, area->width);
    area->left += taken.width;
    area->width -= taken.width;
    return taken;
}

struct gct_area gct_take_right(struct gct_area *area, int columns)
{
    struct gct_area taken = *area;
    *area = gct_take_left(&taken, taken.width - columns);
    return taken;
}

static int width_of(gunichar character)
{
    return character < 0x80 ? 1 : wcwidth((wchar_t)character);
}

char *gct_showable(const gct_canvas *canvas, const char *text)
{
    GString *inert = g_string_new(NULL);
    gct_append_inert(inert, text);
    if (g_str_is_ascii(inert->str))
        return g_string_free(inert, FALSE);
    if (canvas->is_ascii)
        g_string_replace(inert, " µs", " us", 0);
    GString *shown = g_string_new(NULL);
    int marks = GCT_GLYPH_LENGTH; /* at the start, a mark has no character to combine with */
    for (const char *at = inert->str; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        int width = canvas->is_ascii && character >= 0x80 ? -1 : width_of(character);
        marks = width == 0 ? marks + 1 : 0;
        if (width < 0 || marks > GCT_GLYPH_LENGTH - 2)
            gct_append_escape(shown, character);
        else
            g_string_append_unichar(shown, character);
    }
    g_string_free(inert, TRUE);
    return g_string_free(shown, FALSE);
}

int gct_text_width(const gct_canvas *canvas, const char *text)
{
    g_autofree char *shown = gct_showable(canvas, text);
    int width = 0;
    for (const char *at = shown; *at; at = g_utf8_next_char(at))
        width += width_of(g_utf8_get_char(at));
    return width;
}

static struct gct_glyph *first_glyph(struct gct_area area)
{
    return area.canvas->glyphs + (size_t)area.top * (size_t)area.canvas->width + area.left;
}

void gct_write(struct gct_area *area, enum gct_style style, const char *text)
{
    if (area->height == 0)
        return;
    g_autofree char *shown = gct_showable(area->canvas, text);
    struct gct_glyph *last = NULL;
    for (const char *at = shown; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        int width = width_of(character);
        if (width == 0 && last) {
            last->text[wcslen(last->text)] = (wchar_t)character;
        } else if (width > 0) {
            struct gct_area place = gct_take_left(area, width);
            if (place.width < width)
                return;
            last = first_glyph(place);
            *last = (struct gct_glyph){.text = {(wchar_t)character}, .style = style};
            if (width > 1)
                last[1] = (struct gct_glyph){.style = style};
        }
    }
}

void gct_write_right(struct gct_area *area, enum gct_style style, const char *text)
{
    struct gct_area place = gct_take_right(area, gct_text_width(area->canvas, text));
    gct_write(&place, style, text);
}

void gct_draw_rule(struct gct_area area)
{
    for (int i = 0; area.height > 0 && i < area.width; i++)
        first_glyph(area)[i] = (struct gct_glyph){.text = {area.canvas->is_ascii ? L'-' : L'─'},
                                                  .style = GCT_STYLE_FAINT};
}

void gct_reverse(struct gct_area area)
{
    while (area.height > 0) {
        struct gct_glyph *line = first_glyph(gct_take_top(&area, 1));
        for (int i = 0; i < area.width; i++) {
            line[i].is_reversed = true;
            line[i].style = GCT_STYLE_PLAIN;
        }
    }
}
