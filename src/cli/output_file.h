/* A file that appears whole or not at all. Each function that can fail says why. */
#ifndef GCT_CLI_OUTPUT_FILE_H
#define GCT_CLI_OUTPUT_FILE_H

#include <gctrail/read.h>

#include <stdio.h>
#include <sys/stat.h>

bool gct_is_read_by(gct_reader *reader, const struct stat *file);

/* There is one at a time. It must not replace a trace, or any file that `input` reads. */
FILE *gct_output_file_begin(const char *path, gct_reader *input);

/* The same for a file that is itself a trace. It may replace any file but the input, and keeps that
 * file as record/kept_traces.h describes. */
FILE *gct_output_trace_begin(const char *path, gct_reader *input);

/* Puts the file in place, unless `error`, an errno value, or a failed write says not to. */
bool gct_output_file_end(FILE *file, int error);

#endif
