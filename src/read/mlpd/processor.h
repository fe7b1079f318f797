/* Chooses between the portable loops and the vector loops of calls_avx2.c and objects.c. */
#ifndef GCT_READ_MLPD_PROCESSOR_H
#define GCT_READ_MLPD_PROCESSOR_H

#include <stdbool.h>

/* True if this processor has every instruction of the vector loops, and runs them fast. */
bool gct_mlpd_processor_suits_vectors(void);

#endif
