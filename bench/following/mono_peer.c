/* The Mono module's allocations.c with the following of samples compiled out, and with it the
 * sampling by type. The rest of the module follows nothing unless that file starts it. */
#include "../../adapters/mono/following.h"
#include "../../adapters/mono/type_sampler.h"

#define gct_mono_follow_samples(config) ((void)(config), false)
#define gct_mono_type_rate(vtable) 0U
#define gct_mono_advance_type_sampler(rate) false
#define gct_mono_followed_weight(vtable, size, rate, weight) ((void)(rate), 0U)

#include "../../adapters/mono/allocations.c" /* NOLINT(bugprone-suspicious-include) */
