/* Records Mono's counters. */
#ifndef GCT_MONO_COUNTERS_H
#define GCT_MONO_COUNTERS_H

/* Records the values of this moment, if counters are being watched and Mono has not shut down. The
 * calling thread need not be attached to Mono. */
void gct_mono_read_counters(void);

#endif
