/* Fills the slots of page.html with the findings, the data, the scripts and the styles. */
#include "output/html/html.h"

#include "output/html/data.h"
#include "output/html/encoder.h"
#include "output/html/files.h"
#include "report/cell_text.h"

#include <inttypes.h>
#include <string.h>

#define SHA256_BYTES 32

static void append_escaped(GString *out, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(out, escaped);
}

static void append_value(GString *out, struct gct_cell cell)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gct_append_readable(text, cell);
    g_autofree char *shown = gct_page_text(text->str);
    const char *tag = cell.type == GCT_CELL_TEXT || cell.type == GCT_CELL_ADDRESS ? "code" : "b";
    g_string_append_printf(out, "<%s>", tag);
    append_escaped(out, shown);
    g_string_append_printf(out, "</%s>", tag);
}

/* Words between two backquotes are set as code. */
static void append_words(GString *out, const char *words)
{
    g_auto(GStrv) pieces = g_strsplit(words, "`", 0);
    for (size_t i = 0; pieces[i]; i++) {
        bool is_code = i % 2 == 1 && pieces[i + 1];
        g_string_append(out, is_code ? "<code>" : i % 2 == 1 ? "`" : "");
        append_escaped(out, pieces[i]);
        g_string_append(out, is_code ? "</code>" : "");
    }
}

static void append_shown_words(GString *out, const char *words)
{
    g_autofree char *shown = gct_page_text(words);
    append_words(out, shown);
}

/* The command is printable already, and is never shortened, since it has to work. */
static void append_next_step(GString *out, struct gct_next_step step)
{
    g_string_append(out, "<div class=\"next-step\"><span>");
    append_words(out, step.words);
    g_string_append(out, "</span> <span class=\"copyable\"><code>");
    append_escaped(out, step.command);
    g_string_append(out, "</code></span></div>");
}

static void append_topic(GString *out, const struct gct_report_finding *finding, bool is_repeated)
{
    g_string_append_printf(out, "<a href=\"#%s\"><span%s>%s</span></a>", finding->section,
                           is_repeated ? " class=\"again\"" : "", finding->topic);
}

/* The findings are plain HTML, so that a viewer that runs no scripts still shows them. */
static void append_findings(GString *out, const GPtrArray *findings)
{
    static const char *const classes[] = {[GCT_TONE_FAULT] = "fault",
                                          [GCT_TONE_WARNING] = "warning",
                                          [GCT_TONE_PLAIN] = "plain",
                                          [GCT_TONE_SOUND] = "sound"};
    const char *last_topic = "";
    for (guint i = 0; i < findings->len; i++) {
        const struct gct_report_finding *finding = findings->pdata[i];
        g_string_append_printf(out, "<li class=\"%s\">", classes[finding->tone]);
        append_topic(out, finding, g_str_equal(finding->topic, last_topic));
        last_topic = finding->topic;
        gct_append_finding(g_string_append(out, " <div><p>"), finding, append_shown_words,
                           append_value);
        g_string_append(out, "</p>");
        if (finding->pause_entry != GCT_NO_PAUSE)
            g_string_append_printf(out,
                                   " <a class=\"to-pause\" href=\"#timeline&amp;pause=%" PRIu64
                                   "\">Show the pause</a>",
                                   finding->pause_entry);
        append_next_step(out, finding->next_step);
        g_string_append(out, "</div></li>\n");
    }
}

/* The page's Content Security Policy lets only the script with this hash run. */
static void append_script_hash(GString *out)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)gct_html_script, -1);
    guint8 digest[SHA256_BYTES];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *base64 = g_base64_encode(digest, length);
    g_string_append(out, base64);
}

static void fill_slot(GString *out, const char *slot, const struct gct_page *page,
                      const char *title, size_t max_rows)
{
    if (g_str_equal(slot, "title"))
        append_escaped(out, title);
    else if (g_str_equal(slot, "version"))
        g_string_append(out, GCT_VERSION);
    else if (g_str_equal(slot, "style"))
        g_string_append(out, gct_html_style);
    else if (g_str_equal(slot, "script"))
        g_string_append(out, gct_html_script);
    else if (g_str_equal(slot, "script_hash"))
        append_script_hash(out);
    else if (g_str_equal(slot, "licence"))
        append_escaped(out, gct_html_licence);
    else if (g_str_equal(slot, "findings"))
        append_findings(out, page->findings);
    else if (g_str_equal(slot, "data"))
        gct_append_page_data(out, page, max_rows);
    else
        g_assert_not_reached();
}

void gct_write_html(FILE *file, const struct gct_page *page, const char *title, size_t max_rows)
{
    g_autofree char *shown_title = gct_page_text(title);
    g_autoptr(GString) out = g_string_new(NULL);
    /* The pieces alternate between HTML and the name of a slot. */
    g_auto(GStrv) pieces = g_regex_split_simple("{{(\\w+)}}", gct_html_template, 0, 0);
    for (size_t i = 0; pieces[i]; i++) {
        if (i % 2 == 0)
            g_string_append(out, pieces[i]);
        else
            fill_slot(out, pieces[i], page, shown_title, max_rows);
    }
    fwrite(out->str, 1, out->len, file);
}
