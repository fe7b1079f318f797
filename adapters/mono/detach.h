/* Stops the module from slowing the program once nothing is being recorded, for example because the
 * disk is full or because this process is the child of a raw clone. */
#ifndef GCT_MONO_DETACH_H
#define GCT_MONO_DETACH_H

#include <gctrail/record.h>
#include <mono/metadata/profiler.h>

/* `handle` is the one that the module's parts share. */
void gct_mono_prepare_detach(MonoProfilerHandle handle);

/* Removes the callbacks for frequent events. It takes no lock, so the world may be stopped. */
void gct_mono_detach(void);

/* Returns whether the recording is still running, and detaches the module if not. A callback must
 * check this before it takes one of the module's locks, because in the child of a raw clone the
 * thread that held the lock may not exist. */
static inline bool gct_mono_is_recording(void)
{
    bool is_recording = gct_wants(GCT_LEVEL_GC);
    if (!is_recording)
        gct_mono_detach();
    return is_recording;
}

#endif
