/* Fills in the templates of notices, and keeps a result's list of them. */
#include "report/notice.h"

#include "report/cell_text.h"

#include <assert.h>
#include <string.h>

static const char *const templates[GCT_NOTICE_CODES] = {
#define NOTICE(code, template) template,
#include "report/notices/all.def"
#undef NOTICE
};

/* `field` points after the digit of a placeholder. Returns what follows the placeholder. */
static const char *append_placeholder(GString *text, const char *field, struct gct_cell value)
{
    const char *end = strchr(field, '}');
    if (*field == '|') {
        const char *second = strchr(field + 1, '|');
        if (value.value.u == 1)
            g_string_append_len(text, field + 1, second - field - 1);
        else
            g_string_append_len(text, second + 1, end - second - 1);
    } else {
        gct_append_readable(text, value);
    }
    return end + 1;
}

char *gct_word_notice(enum gct_notice_code code, const struct gct_cell *values, size_t value_count)
{
    GString *text = g_string_new(NULL);
    for (const char *at = templates[code]; *at;) {
        if (*at != '{') {
            g_string_append_c(text, *at++);
            continue;
        }
        size_t index = (size_t)(at[1] - '0');
        assert(index < value_count);
        at = append_placeholder(text, at + 2, index < value_count ? values[index] : GCT_NO_CELL);
    }
    return g_string_free(text, FALSE);
}

static void add_worded(struct gct_result *result, enum gct_notice_code code, const char *text)
{
    for (guint i = 0; i < result->notices->len; i++)
        if (strcmp(gct_notice_at(result, i)->text, text) == 0)
            return;
    size_t size = strlen(text) + 1;
    struct gct_notice *notice = g_malloc(sizeof *notice + size);
    notice->code = code;
    memcpy(notice->text, text, size);
    g_ptr_array_add(result->notices, notice);
}

void gct_add_notice(struct gct_result *result, enum gct_notice_code code,
                    const struct gct_cell *values, size_t value_count)
{
    g_autofree char *text = gct_word_notice(code, values, value_count);
    add_worded(result, code, text);
}

void gct_copy_notices(struct gct_result *result, const struct gct_result *source)
{
    for (guint i = 0; i < source->notices->len; i++)
        add_worded(result, gct_notice_at(source, i)->code, gct_notice_at(source, i)->text);
}
