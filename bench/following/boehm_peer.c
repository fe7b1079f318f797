/* The Boehm adapter's allocations.c with the following of samples compiled out. The rest of the
 * adapter follows nothing unless that file starts it. */
#include "../../adapters/boehm/following.h"

#define gct_boehm_start_following() ((void)0)
#define gct_boehm_follow(...) ((void)0)
#define gct_boehm_find_sample(object) ((uintptr_t)0)
#define gct_boehm_end_sample(handle) ((void)(handle))
#define gct_boehm_erase_dead_frames() ((void)0)

#include "../../adapters/boehm/allocations.c" /* NOLINT(bugprone-suspicious-include) */
