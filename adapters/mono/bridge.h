/* Keeps us clear of SGen's bridge, by which Mono shares objects with another collector, such as
 * Java's. Once a program has registered a bridge, reading a weak handle at the end of a pause waits
 * for the collector's lock, which the collecting thread itself holds. */
#ifndef GCT_MONO_BRIDGE_H
#define GCT_MONO_BRIDGE_H

#include <stdbool.h>

/* Call this once, at the start. It returns false if Mono's options ask for a bridge, or if we could
 * not notice one and the program embeds Mono, as the users of bridges do. */
bool gct_mono_can_avoid_bridge(void);

/* Whether reading a weak handle would wait now. */
bool gct_mono_bridge_is_busy(void);

#endif
