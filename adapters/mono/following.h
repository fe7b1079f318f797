/* Follows sampled objects until they die, through weak handles; see <gctrail/follow.h>. */
#ifndef GCT_MONO_FOLLOWING_H
#define GCT_MONO_FOLLOWING_H

#include <gctrail/record.h>
#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* Installs the follower, and returns whether samples can be followed on this Mono.
 *
 * Call this after gct_mono_watch_snapshots. Mono raises an event on the newest profiler handle
 * first, and the samples must be checked before a snapshot ends. */
bool gct_mono_follow_samples(const struct gct_config *config);

/* collections.c calls this for each phase, even once the recording has ended, so that the handles
 * are freed. */
void gct_mono_following_note_phase(MonoProfilerGCEvent phase, bool major);

/* Call this when a thread begins to unload a domain, and with NULL when it has finished. In
 * between, that thread stops the world to remove the domain's objects. */
void gct_mono_following_note_unloading(MonoDomain *domain);

/* Whether the calling thread is creating or freeing one of our own GC handles. */
bool gct_mono_handle_is_ours(void);

#endif
