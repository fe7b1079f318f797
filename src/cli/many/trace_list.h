/* Turns the arguments TRACE... into a list of files. A folder stands for the files in it and in its
 * subfolders. No file is listed twice, and the pieces of a rotated recording are listed as one. */
#ifndef GCT_CLI_MANY_TRACE_LIST_H
#define GCT_CLI_MANY_TRACE_LIST_H

#include "report/trace_set.h"

#include <sys/types.h>

struct gct_listed_file {
    char *path; /* as gct_reader_open takes it */
    uint64_t bytes;
    /* The user has named the file, or its name is that of a trace. If neither is so, it is no fault
     * that the file holds something else. */
    bool must_be_trace;
    bool is_stream; /* it can be opened only once */
    dev_t device;   /* both are 0 if the file was not found */
    ino_t inode;
};

/* Returns an array of pointers to struct gct_listed_file, with the largest first. It is the same
 * for any order of the arguments. What is not listed gets a remark in `set`. */
GPtrArray *gct_list_trace_files(char *const *arguments, gct_trace_set *set);

#endif
