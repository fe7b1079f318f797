/* Chooses between the vector loops of calls_wide.c and objects.c and the portable ones. */
#ifndef GCT_FORMAT_MLPD_PROCESSOR_H
#define GCT_FORMAT_MLPD_PROCESSOR_H

#include <stdbool.h>

/* True if this processor has every instruction of the vector loops, and runs them fast. */
bool gct_mlpd_processor_suits_vectors(void);

#endif
