/* The recorder's own side of <gctrail/ending.h>. */
#ifndef GCT_RECORD_ENDING_H
#define GCT_RECORD_ENDING_H

#include <gctrail/ending.h>

/* Returns whether `number` is an ending signal that the program does not ignore. */
bool gct_signal_may_end_program(int number);

#endif
