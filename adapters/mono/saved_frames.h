/* Lets the last collection see frames that have ended, whose locals may have held the program's
 * data. There are two copies of a stack:
 *
 * - A thread's own copy is made just before its frames end. Mono unwinds a stack before it decides
 *   that an exception ends the program.
 * - The earlier copy is of the thread that started the latest collection. What it points to was
 *   alive then, and is still in place. The compiler may keep the object of `server.Run()` only in a
 *   register of Run, so this copy can be all that is left of it when Main returns.
 *
 * A copy is no root until it is restored, so it keeps nothing alive while the program works. */
#ifndef GCT_MONO_SAVED_FRAMES_H
#define GCT_MONO_SAVED_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

void gct_mono_prepare_saved_frames(void);

/* Makes the calling thread's own copy, which lasts until the next collection. Pass false for
 * `intact` if the program may already have let go of some of its data. */
void gct_mono_save_own_frames(bool intact);
bool gct_mono_has_saved_own_frames(void);

/* Whether the calling thread has saved its frames, but the copy is not intact or has not lasted. */
bool gct_mono_has_lost_own_frames(void);

/* Makes the earlier copy. Call it under the collector's lock, before the world is stopped. */
void gct_mono_save_collecting_frames(void);

/* Makes a root of the calling thread's own copy, and optionally of the earlier one, until they are
 * cleared. Each may be called once. */
void gct_mono_restore_frames(bool with_earlier);
void gct_mono_clear_frames(void);

/* Mono reports every word of a restored copy as a root, whether or not it is an object's address.
 * So a snapshot skips those slots, and instead asks for each object before it logs it. The second
 * function logs a root for each copy that points into the object, and returns how many. */
bool gct_mono_is_restored_slot(const void *slot);
uint64_t gct_mono_log_restored_roots(const void *object, uint64_t size);

#endif
