/* Results as text, JSON or CSV. */
#ifndef GCT_PRESENT_PRESENT_H
#define GCT_PRESENT_PRESENT_H

#include "analyze/grep.h"

#include <stdio.h>

struct gct_output {
    FILE *file;
    bool colour;
    bool marks_hits;    /* rows that are no hits are among them */
    GString *pending;   /* not yet written */
    GPtrArray *keys;    /* of the rows being streamed, else NULL */
    uint64_t row_count; /* streamed so far */
};

struct gct_presenter {
    /* As in struct gct_row_sink, with a struct gct_output for their state. */
    void (*begin_rows)(void *output, GPtrArray *keys);
    bool (*add_row)(void *output, const struct gct_event_row *row);
    bool wants_landmarks;
    /* The whole result or, after streamed rows, the rest of it. Notices are not part of it. */
    void (*show)(struct gct_output *output, const struct gct_result *result);
};

extern const struct gct_presenter gct_text_presenter;
extern const struct gct_presenter gct_json_presenter;
extern const struct gct_presenter gct_csv_presenter;

/* With the comma that it needs, which is none after an opening brace or in column 0. */
void gct_append_json_member(GString *out, const char *key, struct gct_cell cell);
void gct_append_csv_cell(GString *out, size_t column, struct gct_cell cell);

/* Ends the pending line and writes it. False once writing has failed. */
static inline bool gct_output_end_line(struct gct_output *output)
{
    g_string_append_c(output->pending, '\n');
    fwrite_unlocked(output->pending->str, 1, output->pending->len, output->file);
    g_string_truncate(output->pending, 0);
    return !ferror_unlocked(output->file);
}

#endif
