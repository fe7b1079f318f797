/* Groups the ways in which a trace can end. */
#ifndef GCT_READ_ENDING_H
#define GCT_READ_ENDING_H

#include <gctrail/read.h>

/* Whether the process was still recording at the point where such a trace ends. */
static inline bool gct_ends_mid_run(enum gct_ending ending)
{
    return ending == GCT_ENDING_RECORDING || ending == GCT_ENDING_SAVED ||
           ending == GCT_ENDING_COPIED;
}

/* Whether the file was finished properly. A saved one was, although its program ran on. */
static inline bool gct_is_closed_file(enum gct_ending ending)
{
    return ending == GCT_ENDING_CLOSED || ending == GCT_ENDING_SAVED;
}

#endif
