/* Writes an output file so that it appears either complete or not at all. Only one can be open at a
 * time. Each function that fails tells the user why. */
#ifndef GCT_CLI_OUTPUT_FILE_H
#define GCT_CLI_OUTPUT_FILE_H

#include <gctrail/read.h>

#include <stdio.h>
#include <sys/stat.h>

/* Whether `file` is the reader's input, or one of its pieces. */
bool gct_is_read_by(gct_reader *reader, const struct stat *file);

/* Begins an output file. Returns NULL if that fails, or if it would replace a trace or a file that
 * `input` reads. `input` may be NULL. */
FILE *gct_output_file_begin(const char *path, gct_reader *input);

/* Begins an output file that is itself a trace. It may replace any file except the input. The
 * replaced file is kept, as record/kept_traces.h describes. */
FILE *gct_output_trace_begin(const char *path, gct_reader *input);

/* Closes the file and puts it in place. If a write has failed, or `error` is an errno value other
 * than 0, it removes the file instead and returns false. */
bool gct_output_file_end(FILE *file, int error);

/* Closes the file and removes it, without a message. */
void gct_output_file_discard(FILE *file);

#endif
