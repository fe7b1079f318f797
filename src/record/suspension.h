/* Ends the recorder's threads without ending the recording, and starts new ones. A new thread has
 * the namespaces, descriptors and capabilities of the thread that starts it. */
#ifndef GCT_RECORD_SUSPENSION_H
#define GCT_RECORD_SUSPENSION_H

#include "record/recorder.h"

/* Returns false, and does nothing, if another thread has them suspended. It keeps errno, as does
 * the function below, and neither is a cancellation point. */
bool gct_suspend_own_threads(struct gct_recorder *recorder);

/* If they cannot start, the trace is closed, with a message. */
void gct_resume_own_threads(struct gct_recorder *recorder);

#endif
