/* Takes the module out of the program's way once nothing is being recorded any more: the disk is
 * full, say, or this process is the child of a raw clone. */
#ifndef GCT_MONO_DETACH_H
#define GCT_MONO_DETACH_H

#include <gctrail/record.h>
#include <mono/metadata/profiler.h>

/* `handle` is the one that the module's parts share. */
void gct_mono_prepare_detach(MonoProfilerHandle handle);

/* Removes the callbacks that cost time. It takes no lock, so the world may be stopped. */
void gct_mono_detach(void);

/* Callbacks ask this before they take one of the module's locks. In the child of a raw clone, a
 * thread that no longer exists may hold it. */
static inline bool gct_mono_is_recording(void)
{
    bool is_recording = gct_wants(GCT_LEVEL_GC);
    if (!is_recording)
        gct_mono_detach();
    return is_recording;
}

#endif
