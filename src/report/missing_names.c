/* Looks for incomplete names in a result's tables, because what matters is what the user sees
 * there. See missing_names.h. */
#include "report/missing_names.h"

#include "report/notice.h"
#include "trace/name_gaps.h"

#include <string.h>

/* A file is worth a notice if its incomplete rows have this share of one table. In a table without
 * shares, one of the first rows is enough. */
#define IMPORTANT_SHARE 0.05
#define IMPORTANT_ROWS 5U

/* What one row says about a piece of code. */
struct shown_code {
    const char *name;        /* of the code, or of a type that may be named after it; or NULL */
    bool has_place_for_line; /* the row would show the line if it were known */
    bool has_empty_line;     /* the row has a column for the line, which is empty */
    double share;
};

/* The rows of one table that a file has left incomplete. */
struct shortfall {
    const struct gct_incomplete_file *file;
    double share;
    bool lacks_names; /* and not only lines */
};

static const char *first_text(struct gct_cell cell)
{
    if (cell.type == GCT_CELL_TEXT_LIST && cell.value.list->count > 0)
        return gct_listed_text(cell.value.list, 0);
    return cell.type == GCT_CELL_TEXT ? cell.value.text : NULL;
}

static struct shown_code code_in_row(const struct gct_table *table, size_t row)
{
    /* The last of these that the row has is the most precise. */
    static const char *const keys[] = {"type", "stack", "method", "site"};
    const struct gct_cell *cells = gct_table_row(table, row);
    struct shown_code code = {.share = row < IMPORTANT_ROWS ? IMPORTANT_SHARE : 0};
    size_t best = 0;
    for (size_t column = table->column_count; column-- > 0;) {
        const char *key = table->columns[column].key ? table->columns[column].key : "";
        if (cells[column].type == GCT_CELL_FRACTION)
            code.share = cells[column].value.f;
        code.has_empty_line |= cells[column].type == GCT_CELL_NONE && strcmp(key, "line") == 0;
        for (size_t i = best; first_text(cells[column]) && i < G_N_ELEMENTS(keys); i++) {
            if (strcmp(key, keys[i]) == 0) {
                code.name = first_text(cells[column]);
                best = i;
            }
        }
    }
    code.has_place_for_line = code.has_empty_line || strcmp(keys[best], "method") != 0;
    return code;
}

static bool shows_code(const struct gct_result *result)
{
    for (guint i = 0; i < result->tables->len; i++) {
        const struct gct_table *table = result->tables->pdata[i];
        if (gct_table_row_count(table) > 0 && code_in_row(table, 0).name)
            return true;
    }
    return false;
}

/* A type that is named after its site ends with its kind, as in "parse (atomic)". */
static const struct gct_incomplete_file *find_native_gap(const gct_name_gaps *gaps,
                                                         const char *name)
{
    const struct gct_incomplete_file *file = gct_gap_of_frame(gaps, name);
    const char *kind = g_strrstr(name, " (");
    g_autofree char *site = !file && kind ? g_strndup(name, (size_t)(kind - name)) : NULL;
    return site ? gct_gap_of_frame(gaps, site) : file;
}

/* Returns the file that is to blame if the row lacks something, or NULL. */
static const struct gct_incomplete_file *find_gap(const gct_name_gaps *gaps, struct shown_code code)
{
    const struct gct_incomplete_file *file = find_native_gap(gaps, code.name);
    if (file)
        return *code.name == '[' || code.has_place_for_line ||
                       file->cause == GCT_MISSING_SPLIT_DWARF
                   ? file
                   : NULL;
    /* Only the name of a managed method has a single colon. */
    bool is_own_method = strchr(code.name, ':') && !strstr(code.name, "::") &&
                         gct_rank_site(code.name) == GCT_SITE_OWN;
    return code.has_empty_line && is_own_method ? gct_assembly_without_lines(gaps) : NULL;
}

/* Replaces `worst` if a file has left a greater share of this table incomplete. */
static void find_worst_shortfall(const gct_name_gaps *gaps, const struct gct_table *table,
                                 struct shortfall *worst)
{
    g_autoptr(GHashTable) by_file = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t row = 0; row < gct_table_row_count(table); row++) {
        struct shown_code code = code_in_row(table, row);
        const struct gct_incomplete_file *file = code.name ? find_gap(gaps, code) : NULL;
        if (!file)
            continue;
        struct shortfall *sum = g_hash_table_lookup(by_file, file);
        if (!sum) {
            sum = g_memdup2(&(struct shortfall){.file = file}, sizeof *sum);
            g_hash_table_insert(by_file, (void *)file, sum);
        }
        sum->share += code.share;
        sum->lacks_names |= *code.name == '[';
        if (sum->share > worst->share)
            *worst = *sum;
    }
}

static void explain_file(const gct_name_gaps *gaps, struct shortfall shortfall,
                         const struct gct_program_language *language, struct gct_result *result)
{
    const struct gct_incomplete_file *file = shortfall.file;
    struct gct_cell path = gct_text_cell(file->path);
    struct gct_cell what = GCT_CELL(BOOL, u, shortfall.lacks_names);
    struct gct_cell package = gct_text_cell(file->package);
    struct gct_cell flag =
        gct_text_cell(g_strcmp0(language->name, "Crystal") == 0 ? "--debug" : "-g");
    if (file->cause == GCT_MISSING_ASSEMBLY_LINES && !*file->package)
        GCT_ADD_NOTICE(result, NO_ASSEMBLY_LINES, path,
                       GCT_CELL(COUNT, u, gct_count_assemblies_without_lines(gaps)));
    else if (file->cause == GCT_MISSING_BINARY)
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

static char *text_of(const struct gct_program_language *language)
{
    return language->name ? g_strjoin(" ", language->name, language->version, NULL) : NULL;
}

void gct_add_missing_names_notice(const struct gct_context *context, struct gct_result *result)
{
    if (!shows_code(result))
        return;
    struct gct_program_language language = gct_language_of(context);
    if (language.name && language.problem) {
        g_autofree char *text = text_of(&language);
        GCT_ADD_NOTICE(result, LANGUAGE_NOT_READ, gct_text_cell(text),
                       gct_text_cell(language.problem));
    }
    gct_name_gaps *gaps = gct_name_gaps_load(context);
    struct shortfall worst = {0};
    for (guint i = 0; i < result->tables->len; i++)
        find_worst_shortfall(gaps, result->tables->pdata[i], &worst);
    if (worst.file && worst.share >= IMPORTANT_SHARE)
        explain_file(gaps, worst, &language, result);
    gct_name_gaps_free(gaps);
    gct_program_language_clear(&language);
}

char *gct_language_text(const struct gct_context *context)
{
    struct gct_program_language language = gct_language_of(context);
    char *text = text_of(&language);
    gct_program_language_clear(&language);
    return text;
}

void gct_add_unusable_file_notices(const gct_names *names, struct gct_result *result)
{
    for (size_t i = 0; gct_names_problem(names, i); i++)
        GCT_ADD_NOTICE(result, NO_NATIVE_NAMES, gct_text_cell(gct_names_problem(names, i)));
}

void gct_add_unmatched_skip_notices(const struct gct_context *context, struct gct_result *result)
{
    char *const *patterns = context->traits.naming.skipped;
    for (size_t i = 0; patterns && patterns[i]; i++)
        if (!gct_names_have_skipped(context->names, i))
            GCT_ADD_NOTICE(result, NO_FRAME_SKIPPED, gct_text_cell(patterns[i]));
}
