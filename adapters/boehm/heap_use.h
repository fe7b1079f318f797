/* Logs how many bytes were in use before and after each collection. The bytes are those of libgc's
 * slots. A slot on a free list that a thread or the program holds counts as in use. */
#ifndef GCT_BOEHM_HEAP_USE_H
#define GCT_BOEHM_HEAP_USE_H

#include <stdbool.h>

/* Call these under libgc's lock, at the start and at the end of every collection's reclaiming. */
void gct_boehm_measure_use_before(void);
void gct_boehm_log_use(bool is_full);

#endif
