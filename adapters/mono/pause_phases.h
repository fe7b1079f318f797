/* Logs how long SGen spent on each phase of a pause. */
#ifndef GCT_MONO_PAUSE_PHASES_H
#define GCT_MONO_PAUSE_PHASES_H

/* Call this once the runtime has started. */
void gct_mono_prepare_phases(void);

/* Call this after each pause that has collected, with the collector's lock. */
void gct_mono_log_phases(void);

#endif
