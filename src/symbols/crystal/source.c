/* Keeps the lines of Crystal source files, and how they nest; see source.h. */
#include "symbols/crystal/source.h"

#include "symbols/crystal/syntax.h"

#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_BYTES (16 << 20)

struct line {
    const char *text;
    unsigned outer;
};

struct gct_crystal_sources {
    struct timespec built;
    gct_crystal_source_check *check;
    void *check_data;
    GStringChunk *texts;
    GHashTable *files; /* from a path to a GArray of struct line, which is empty if it is missing */
};

gct_crystal_sources *gct_crystal_sources_new(struct timespec built, gct_crystal_source_check *check,
                                             void *data)
{
    gct_crystal_sources *sources = g_new(gct_crystal_sources, 1);
    *sources = (gct_crystal_sources){.built = built, .check = check, .check_data = data};
    sources->texts = g_string_chunk_new(4096);
    sources->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return sources;
}

void gct_crystal_sources_free(gct_crystal_sources *sources)
{
    g_hash_table_unref(sources->files);
    g_string_chunk_free(sources->texts);
    g_free(sources);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* A line that opens or closes a body, and the body that deeper lines after it are in. */
struct boundary {
    size_t indentation;
    unsigned body;
};

/* An `end` closes the bodies at its own depth. Other lines close none, because they may be part of
 * a string. */
static void find_outer_lines(GArray *lines)
{
    /* Each boundary is deeper than the one before it. */
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct boundary));
    for (unsigned number = 1; number <= lines->len; number++) {
        struct line *line = &g_array_index(lines, struct line, number - 1);
        size_t depth = gct_crystal_indentation(line->text);
        guint count = 0;
        while (count < stack->len &&
               g_array_index(stack, struct boundary, count).indentation < depth)
            count++;
        line->outer = count > 0 ? g_array_index(stack, struct boundary, count - 1).body : 0;
        /* Most lines of the standard library are comments, and trying each keyword on them would
         * be a tenth of the work of naming a program. */
        const char *statement = line->text + depth;
        if (!g_ascii_islower(*statement))
            continue;
        bool declares =
            gct_crystal_type_declaration(statement) || gct_crystal_after_keyword(statement, "def");
        if (!declares && !gct_crystal_after_keyword(statement, "end"))
            continue;
        struct boundary boundary = {
            depth, declares && gct_crystal_has_open_body(line->text) ? number : line->outer};
        g_array_set_size(stack, count);
        g_array_append_val(stack, boundary);
    }
}

static GArray *read_lines(const gct_crystal_sources *sources, const char *path)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    struct stat file;
    g_autofree char *text = NULL;
    if (!g_path_is_absolute(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size == 0 || file.st_size > MAX_FILE_BYTES ||
        is_later(file.st_mtim, sources->built) || !g_file_get_contents(path, &text, NULL, NULL))
        return lines;
    for (char *rest = g_string_chunk_insert(sources->texts, text); rest && *rest;)
        g_array_append_vals(lines, &(struct line){.text = g_strchomp(strsep(&rest, "\n"))}, 1);
    find_outer_lines(lines);
    return lines;
}

static const struct line *find_line(gct_crystal_sources *sources, const char *path, unsigned line)
{
    if (!path)
        return NULL;
    GArray *lines = g_hash_table_lookup(sources->files, path);
    if (!lines) {
        lines = read_lines(sources, path);
        g_hash_table_insert(sources->files, g_strdup(path), lines);
        if (lines->len > 0 && sources->check && !sources->check(sources, path, sources->check_data))
            g_array_set_size(lines, 0);
    }
    return line >= 1 && line <= lines->len ? &g_array_index(lines, struct line, line - 1) : NULL;
}

const char *gct_crystal_line(gct_crystal_sources *sources, const char *path, unsigned line)
{
    const struct line *found = find_line(sources, path, line);
    return found ? found->text : NULL;
}

unsigned gct_crystal_outer_line(gct_crystal_sources *sources, const char *path, unsigned line)
{
    const struct line *found = find_line(sources, path, line);
    return found ? found->outer : 0;
}
