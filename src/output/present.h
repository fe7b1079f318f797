/* Presenters, which write a result as text, JSON or CSV.
 *
 * Most commands build their whole result and then call `show`. `grep` may find more rows than fit
 * in memory, so it streams them through `begin_rows` and `add_row`, and calls `show` afterwards. */
#ifndef GCT_OUTPUT_PRESENT_H
#define GCT_OUTPUT_PRESENT_H

#include "report/grep.h"

#include <stdio.h>

struct gct_output {
    FILE *file;
    bool colour;
    bool marks_hits;    /* the streamed rows include events that are not hits, so mark the hits */
    bool is_one_line;   /* private to the JSON presenters */
    GString *pending;   /* the line that is being built */
    GPtrArray *keys;    /* the keys of the streamed rows; NULL if no rows are streamed */
    uint64_t row_count; /* the number of rows streamed so far */
};

struct gct_presenter {
    /* These three make up a struct gct_row_sink, whose state is a struct gct_output. */
    void (*begin_rows)(void *output, GPtrArray *keys);
    bool (*add_row)(void *output, const struct gct_event_row *row);
    bool wants_landmarks;
    /* Writes the result, or what is left of it after streamed rows. It does not write notices. */
    void (*show)(struct gct_output *output, const struct gct_result *result);
};

extern const struct gct_presenter gct_text_presenter;
extern const struct gct_presenter gct_json_presenter;
/* Writes the whole result on one line, or else each streamed row on its own and no summary. */
extern const struct gct_presenter gct_json_line_presenter;
extern const struct gct_presenter gct_csv_presenter;

/* Both put a comma first, unless this is the first member of an object or the first column. */
void gct_append_json_member(GString *out, const char *key, struct gct_cell cell);
void gct_append_csv_cell(GString *out, size_t column, struct gct_cell cell);

/* Ends the pending line and writes it. Returns false once writing has failed. */
static inline bool gct_output_end_line(struct gct_output *output)
{
    g_string_append_c(output->pending, '\n');
    fwrite_unlocked(output->pending->str, 1, output->pending->len, output->file);
    g_string_truncate(output->pending, 0);
    return !ferror_unlocked(output->file);
}

#endif
