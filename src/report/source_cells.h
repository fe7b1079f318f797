/* The cells that say where in the source something happened: a site with its file and line, and a
 * stack. Every table that has these words them here. */
#ifndef GCT_REPORT_SOURCE_CELLS_H
#define GCT_REPORT_SOURCE_CELLS_H

#include "analyze/profile/attribution.h"
#include "report/table.h"

/* The column that has a stack on one line, for a note below its row. */
#define GCT_CALLERS_KEY "callers"

/* JSON and CSV get the site's name, file and line apart, and the text output gets them as one. */
/* clang-format off */
#define GCT_SITE_COLUMNS {"site", NULL}, {"file", NULL}, {"line", NULL}, {NULL, "Site"}
#define GCT_STACK_COLUMNS {"stack", NULL}, {GCT_CALLERS_KEY, NULL}
/* clang-format on */

typedef struct {
    const char *name;
    const struct gct_location *location;
    char *text;
} gct_worded_site;

/* `location` may be NULL, and `fallback` then stands for the name. `other_lines` is how many more
 * lines of the same site the row covers. */
gct_worded_site gct_word_site(const struct gct_location *location, const char *fallback,
                              unsigned other_lines);
void gct_worded_site_clear(gct_worded_site *site);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_worded_site, gct_worded_site_clear)

static inline struct gct_cell gct_file_cell(const struct gct_location *location)
{
    return gct_text_cell(location ? location->file : NULL);
}

static inline struct gct_cell gct_line_cell(const struct gct_location *location)
{
    return location && location->line > 0 ? GCT_CELL(ID, u, location->line) : GCT_NO_CELL;
}

/* The cells for GCT_SITE_COLUMNS. The text is left out unless `is_shown`. */
#define GCT_SITE_CELLS(site, is_shown)                                                          \
    gct_text_cell((site).name), gct_file_cell((site).location), gct_line_cell((site).location), \
        gct_text_cell((is_shown) ? (site).text : NULL)

/* The same for a type in a row that has a site. The text shortens a type that is named after that
 * site to its kind, such as "(atomic)". */
/* clang-format off */
#define GCT_TYPE_COLUMNS(label) {"type", NULL}, {NULL, label}
/* clang-format on */
#define GCT_TYPE_CELLS(type, site) gct_text_cell(type), gct_text_cell(gct_type_beside(type, site))

const char *gct_type_beside(const char *type, const char *site);

/* Returns a frame as a stack shows it, which the caller frees. */
char *gct_word_frame(const struct gct_location *frame, bool with_line);

typedef struct {
    struct gct_u64_list frames; /* for a cell of the type TEXT_LIST, innermost first */
    /* The frames on one line, without the outermost ones that only lead to the program's own code,
     * such as those of a thread pool. It is NULL if there are no frames. */
    char *text;
} gct_worded_stack;

/* `frames` holds locations, or NULL for a frame without a name. The line shows at most a few of
 * them, and ends in "..." if there are more, or if `has_more` says so. */
gct_worded_stack gct_word_stack(const GPtrArray *frames, bool has_more, bool with_lines);
/* If the stack is unknown, the site stands for it. */
gct_worded_stack gct_word_attributed_stack(const gct_names *names, struct gct_attribution code,
                                           bool with_lines);
void gct_worded_stack_clear(gct_worded_stack *stack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_worded_stack, gct_worded_stack_clear)

#endif
