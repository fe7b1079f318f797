/* Tests whether the values in an entry are ones that a collector could have written. The bounds of
 * entries alone do not reveal the byte order, and do not tell a short trace from random bytes. */
#ifndef GCT_READ_SGEN_PLAUSIBLE_H
#define GCT_READ_SGEN_PLAUSIBLE_H

#include "read/sgen/codec.h"

enum gct_sgen_verdict { GCT_SGEN_NO_EVIDENCE, GCT_SGEN_PLAUSIBLE, GCT_SGEN_IMPLAUSIBLE };

enum gct_sgen_verdict gct_sgen_assess(const struct gct_sgen_form *form,
                                      const struct gct_event_type *type, const uint8_t *entry,
                                      enum gct_sgen_order order);

#endif
