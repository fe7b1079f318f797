/* Looks for incomplete names in a result's tables, because what matters is what the user sees
 * there. See missing_names.h. */
#include "report/missing_names.h"

#include "report/notice.h"
#include "trace/name_gaps.h"

#include <string.h>

/* A row is important if it is among the first of its table, and has this share if it has any. */
#define IMPORTANT_ROWS 5U
#define IMPORTANT_SHARE 0.05

/* A name of code, or of a type that may be named after code, in an important row. */
struct shown_name {
    const char *text;
    bool has_place_for_line; /* the row would show the line if it were known */
    bool has_empty_line;     /* the row has a column for the line, which is empty */
};

static bool has_key(const struct gct_table *table, size_t column, const char *const *keys)
{
    return table->columns[column].key && g_strv_contains(keys, table->columns[column].key);
}

static bool is_important(const struct gct_table *table, const struct gct_cell *row)
{
    bool has_share = false;
    for (size_t column = 0; column < table->column_count; column++) {
        if (row[column].type == GCT_CELL_FRACTION && row[column].value.f >= IMPORTANT_SHARE)
            return true;
        has_share |= row[column].type == GCT_CELL_FRACTION;
    }
    return !has_share;
}

static void add_names_of_row(const struct gct_table *table, const struct gct_cell *row,
                             GArray *names)
{
    static const char *const lines[] = {"line", NULL};
    static const char *const functions[] = {"method", "function", NULL};
    static const char *const sites[] = {"site", "type", "stack", NULL};
    bool has_empty_line = false;
    for (size_t column = 0; column < table->column_count; column++)
        has_empty_line |= has_key(table, column, lines) && row[column].type == GCT_CELL_NONE;
    for (size_t column = 0; column < table->column_count; column++) {
        bool is_site = has_key(table, column, sites);
        struct shown_name name = {NULL, is_site || has_empty_line, has_empty_line};
        if (row[column].type == GCT_CELL_TEXT)
            name.text = row[column].value.text;
        else if (row[column].type == GCT_CELL_TEXT_LIST && row[column].value.list->count > 0)
            name.text = gct_listed_text(row[column].value.list, 0);
        if (name.text && (is_site || has_key(table, column, functions)))
            g_array_append_val(names, name);
    }
}

static GArray *find_shown_names(const struct gct_result *result)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(struct shown_name));
    for (guint i = 0; i < result->tables->len; i++) {
        const struct gct_table *table = result->tables->pdata[i];
        for (size_t row = 0; row < MIN(gct_table_row_count(table), IMPORTANT_ROWS); row++)
            if (is_important(table, gct_table_row(table, row)))
                add_names_of_row(table, gct_table_row(table, row), names);
    }
    return names;
}

static void explain_file(const struct gct_incomplete_file *file, bool lacks_names,
                         const struct gct_program_language *language, struct gct_result *result)
{
    struct gct_cell path = gct_text_cell(file->path);
    struct gct_cell what = GCT_CELL(BOOL, u, lacks_names);
    struct gct_cell package = gct_text_cell(file->package);
    struct gct_cell flag =
        gct_text_cell(g_strcmp0(language->name, "Crystal") == 0 ? "--debug" : "-g");
    if (file->cause == GCT_MISSING_BINARY)
        GCT_ADD_NOTICE(result, BINARY_REPLACED, path);
    else if (file->cause == GCT_MISSING_SPLIT_DWARF)
        GCT_ADD_NOTICE(result, NO_SPLIT_DWARF, path, package);
    else if (file->cause == GCT_MISSING_DEBUG_FILE)
        GCT_ADD_NOTICE(result, NO_DEBUG_FILE, path, what, package);
    else if (*file->package)
        GCT_ADD_NOTICE(result, NAMES_IN_PACKAGE, path, what, package);
    else if (file->cause == GCT_MISSING_SYMBOLS)
        GCT_ADD_NOTICE(result, FILE_STRIPPED, path, what, flag);
    else
        GCT_ADD_NOTICE(result, NO_DEBUG_INFO, path, flag);
}

/* A type that is named after its site ends with its kind, as in "parse (atomic)". */
static const struct gct_incomplete_file *find_gap(const gct_name_gaps *gaps, const char *text)
{
    const struct gct_incomplete_file *file = gct_gap_of_frame(gaps, text);
    const char *kind = g_strrstr(text, " (");
    g_autofree char *site = !file && kind ? g_strndup(text, (size_t)(kind - text)) : NULL;
    return site ? gct_gap_of_frame(gaps, site) : file;
}

/* Returns whether it has added a notice. */
static bool explain_name(const gct_name_gaps *gaps, const struct shown_name *name,
                         const struct gct_program_language *language, struct gct_result *result)
{
    const struct gct_incomplete_file *file = find_gap(gaps, name->text);
    bool lacks_name = *name->text == '[';
    if (file &&
        (lacks_name || name->has_place_for_line || file->cause == GCT_MISSING_SPLIT_DWARF)) {
        explain_file(file, lacks_name, language, result);
        return true;
    }
    size_t count = 0;
    const struct gct_incomplete_file *assembly = gct_assembly_without_lines(gaps, &count);
    /* Only the name of a managed method has a single colon. */
    if (!assembly || !name->has_empty_line || !strchr(name->text, ':') ||
        strstr(name->text, "::") || gct_rank_site(name->text) != GCT_SITE_OWN)
        return false;
    GCT_ADD_NOTICE(result, NO_ASSEMBLY_LINES, gct_text_cell(assembly->path),
                   GCT_CELL(COUNT, u, count));
    return true;
}

static char *text_of(const struct gct_program_language *language)
{
    return language->name ? g_strjoin(" ", language->name, language->version, NULL) : NULL;
}

void gct_add_missing_names_notice(const struct gct_context *context, struct gct_result *result)
{
    g_autoptr(GArray) names = find_shown_names(result);
    if (names->len == 0)
        return;
    struct gct_program_language language = gct_language_of(context);
    if (language.name && language.problem) {
        g_autofree char *text = text_of(&language);
        GCT_ADD_NOTICE(result, LANGUAGE_NOT_READ, gct_text_cell(text),
                       gct_text_cell(language.problem));
    } else {
        gct_name_gaps *gaps = gct_name_gaps_load(context);
        for (guint i = 0; i < names->len; i++)
            if (explain_name(gaps, &g_array_index(names, struct shown_name, i), &language, result))
                break;
        gct_name_gaps_free(gaps);
    }
    gct_program_language_clear(&language);
}

char *gct_language_text(const struct gct_context *context)
{
    struct gct_program_language language = gct_language_of(context);
    char *text = text_of(&language);
    gct_program_language_clear(&language);
    return text;
}
