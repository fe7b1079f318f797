/* Notices: the remarks that go with a result and say what its numbers cannot show.
 *
 * A notice is a code with values. Its wording stands once, in the folder notices/, as a row
 * NOTICE(CODE, "template"). In a template:
 *
 *     {0}            is the first value, shown as the text output would show it
 *     {0|one|many}   is "one" if the first value is 1 or true, and otherwise "many"
 *
 * Code that needs to know whether a notice was given tests its code, and never its words. */
#ifndef GCT_REPORT_NOTICE_H
#define GCT_REPORT_NOTICE_H

#include "report/table.h"

enum gct_notice_code {
#define NOTICE(code, template) GCT_NOTICE_##code,
#include "report/notices/all.def"
#undef NOTICE
    GCT_NOTICE_CODES
};

struct gct_notice {
    enum gct_notice_code code;
    char text[]; /* the template with the values filled in */
};

/* GCT_ADD_NOTICE(result, CODE, cell...) adds the notice GCT_NOTICE_CODE with up to ten values. */
#define GCT_ADD_NOTICE(result, ...) GCT_ADD_NOTICE_WITH(result, __VA_ARGS__, GCT_NO_CELL)
#define GCT_ADD_NOTICE_WITH(result, code, ...)                                        \
    gct_add_notice(result, GCT_NOTICE_##code, (const struct gct_cell[]){__VA_ARGS__}, \
                   sizeof((const struct gct_cell[]){__VA_ARGS__}) / sizeof(struct gct_cell) - 1)

/* Does nothing if the result already has a notice with the same words. */
void gct_add_notice(struct gct_result *result, enum gct_notice_code code,
                    const struct gct_cell *values, size_t value_count);

/* Returns the words of a notice, which the caller frees. */
char *gct_word_notice(enum gct_notice_code code, const struct gct_cell *values, size_t value_count);

static inline const struct gct_notice *gct_notice_at(const struct gct_result *result, size_t index)
{
    return result->notices->pdata[index];
}

/* Adds the notices of `source` to `result`. */
void gct_copy_notices(struct gct_result *result, const struct gct_result *source);

#endif
