/* Shortens and wraps text; see fitting.h. The helpers work on the result of gct_showable. */
#include "output/screen/fitting.h"

#include <string.h>

/* In a narrower place, a line's number would leave too little of the name. */
#define LEAST_WIDTH_FOR_LINE 12

static const char *ellipsis(struct gct_area area)
{
    return gct_symbol(area, "…", "..");
}

static bool fits(struct gct_area area, const char *text)
{
    return gct_text_width(area.canvas, text) <= area.width;
}

static int width_at(const char *at)
{
    return (unsigned char)*at < 0x80 ? 1 : wcwidth((wchar_t)g_utf8_get_char(at));
}

/* Returns the end of the longest start of `text` that fits. */
static const char *end_of_head(const char *text, int width)
{
    while (*text && (width -= width_at(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

/* Returns the longest end of `text` that fits, and does not start with a combining mark. */
static const char *tail_of(const char *text, int width)
{
    const char *tail = text + strlen(text);
    for (const char *at = tail; at > text;) {
        at = g_utf8_prev_char(at);
        if ((width -= width_at(at)) < 0)
            break;
        if (width_at(at) > 0)
            tail = at;
    }
    return tail;
}

/* If the text is too wide, its end gets up to `tail_width` columns and its start gets the rest. */
static void write_cut(struct gct_area *area, enum gct_style style, const char *text, int tail_width)
{
    g_autofree char *shown = gct_showable(area->canvas, text);
    int room = area->width - gct_text_width(area->canvas, ellipsis(*area));
    if (room <= 0 || fits(*area, shown)) {
        gct_write(area, style, shown);
        return;
    }
    int head_width = MAX(room - tail_width, 0);
    g_autofree char *head = g_strndup(shown, (size_t)(end_of_head(shown, head_width) - shown));
    gct_write(area, style, head);
    gct_write(area, style, ellipsis(*area));
    gct_write(area, style, tail_of(shown, room - head_width));
}

void gct_write_sentence(struct gct_area *area, enum gct_style style, const char *text)
{
    write_cut(area, style, text, 0);
}

void gct_write_path(struct gct_area *area, enum gct_style style, const char *path)
{
    g_autofree char *shown = gct_showable(area->canvas, path);
    int room = area->width - gct_text_width(area->canvas, ellipsis(*area));
    const char *whole_folders = fits(*area, shown) ? NULL : strchr(tail_of(shown, room), '/');
    if (whole_folders)
        gct_write(area, style, ellipsis(*area));
    write_cut(area, style, whole_folders ? whole_folders : shown, area->width);
}

void gct_write_command(struct gct_area *area, enum gct_style style, const char *command)
{
    if (fits(*area, command)) {
        gct_write(area, style, command);
        return;
    }
    g_autoptr(GString) shorter = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(command, " ", 0);
    for (char **word = words; *word; word++) {
        const char *last_slash = **word == '/' ? strrchr(*word, '/') : NULL;
        g_string_append(shorter, word > words ? " " : "");
        if (last_slash && last_slash > *word)
            g_string_append(g_string_append(shorter, ellipsis(*area)), last_slash);
        else
            g_string_append(shorter, *word);
    }
    gct_write_sentence(area, style, shorter->str);
}

/* Returns the bracket that closes the one at `open`, or NULL. */
static const char *closing_bracket(const char *open, char close)
{
    int depth = 0;
    for (const char *at = open; *at; at++)
        if ((depth += (*at == *open) - (*at == close)) == 0)
            return at;
    return NULL;
}

/* Parameters end a name, or come before a word such as "const". A bracket that is all of a name, as
 * in "(unknown)", or that opens it, as in "(wrapper alloc) object:New", holds none. They go without
 * a mark, as they do in the stacks of the other commands. */
static void drop_parameters(GString *name)
{
    for (const char *open = name->str; *open && (open = strchr(open + 1, '('));) {
        const char *close = closing_bracket(open, ')');
        if (!close)
            return;
        if (!strchr(close, '(')) {
            const char *start = open[-1] == ' ' ? open - 1 : open;
            g_string_erase(name, start - name->str, close + 1 - start);
            return;
        }
        open = close;
    }
}

/* Generic arguments follow a name. Other angle brackets, as in C#'s "Cache/<Load>d__3", hold the
 * part that matters. */
static void drop_generic_arguments(GString *name, const char *mark)
{
    for (size_t i = 1; i < name->len; i++) {
        if (name->str[i] != '<' || !g_ascii_isalnum(name->str[i - 1]))
            continue;
        const char *close = closing_bracket(name->str + i, '>');
        if (!close)
            return;
        gssize length = close - name->str - (gssize)i - 1;
        if (length > (gssize)strlen(mark))
            g_string_insert(g_string_erase(name, (gssize)i + 1, length), (gssize)i + 1, mark);
    }
}

/* Returns what follows the first namespace of `name`, or NULL if it has none. A dot before a small
 * letter is more likely that of a file's name. */
static const char *after_namespace(const char *name)
{
    size_t length = strcspn(name, ".: (<>,");
    const char *rest = name + length;
    if (length > 0 && *rest == '.')
        return g_ascii_isupper(rest[1]) ? rest + 1 : NULL;
    return g_str_has_prefix(rest, "::") && strstr(rest + 2, "::") ? rest + 2 : NULL;
}

/* The generic arguments and the parts of a name with spaces lose theirs too. */
static void drop_namespaces(GString *name)
{
    for (size_t i = 0; i < name->len; i += strcspn(name->str + i, "<, ") + 1) {
        const char *rest = name->str + i;
        for (const char *next = NULL; (next = after_namespace(rest));)
            rest = next;
        g_string_erase(name, (gssize)i, rest - name->str - (gssize)i);
    }
}

/* Returns the name without as much as it must lose to fit, short of cutting a word. The caller
 * frees it. */
static char *shorten(struct gct_area area, const char *name)
{
    g_autofree char *shown = gct_showable(area.canvas, name);
    GString *text = g_string_new(shown);
    if (!fits(area, text->str))
        drop_parameters(text);
    if (!fits(area, text->str))
        drop_namespaces(text);
    if (!fits(area, text->str))
        drop_generic_arguments(text, ellipsis(area));
    return g_string_free(text, FALSE);
}

void gct_write_name(struct gct_area *area, enum gct_style style, const char *name)
{
    g_autofree char *rest = shorten(*area, name);
    /* A method's own name stays whole, if that leaves some room for its class. */
    const char *member = strrchr(rest, ':');
    int member_width = member ? gct_text_width(area->canvas, member) : area->width;
    write_cut(area, style, rest,
              member_width <= area->width * 3 / 4 ? member_width : area->width / 2);
}

void gct_write_site(struct gct_area *area, enum gct_style style, const char *name, const char *file,
                    unsigned line, bool needs_line)
{
    g_autofree char *shortest = shorten((struct gct_area){.canvas = area->canvas}, name);
    int room = area->width - gct_text_width(area->canvas, shortest);
    const char *last_slash = file ? strrchr(file, '/') : NULL;
    g_autofree char *whole = file ? g_strdup_printf("  %s:%u", file, line) : g_strdup("");
    g_autofree char *base =
        last_slash ? g_strdup_printf("  %s%s:%u", ellipsis(*area), last_slash, line) : NULL;
    g_autofree char *number = file ? g_strdup_printf(" :%u", line) : g_strdup("");
    bool has_number = needs_line ? area->width >= LEAST_WIDTH_FOR_LINE
                                 : gct_text_width(area->canvas, number) <= room;
    const char *place = gct_text_width(area->canvas, whole) <= room          ? whole
                        : base && gct_text_width(area->canvas, base) <= room ? base
                        : has_number                                         ? number
                                                                             : "";
    int place_width = MIN(gct_text_width(area->canvas, place), area->width);
    area->width -= place_width;
    gct_write_name(area, style, name);
    area->width += place_width;
    gct_write(area, GCT_STYLE_FAINT, place);
}

GPtrArray *gct_wrap(struct gct_area area, const char *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *shown = gct_showable(area.canvas, text);
    for (const char *start = shown; *start; start += *start == ' ') {
        /* Two columns hold any character, so each line makes progress. */
        const char *end = end_of_head(start, MAX(area.width, 2));
        const char *space = *end ? memrchr(start + 1, ' ', (size_t)(end - start)) : NULL;
        end = space ? space : end;
        g_ptr_array_add(lines, g_strndup(start, (size_t)(end - start)));
        start = end;
    }
    return lines;
}
