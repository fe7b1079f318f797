/* Whether an entry's values are such as a collector writes. Framing alone cannot tell the byte
 * order, nor a short trace from noise. */
#ifndef GCT_FORMAT_SGEN_PLAUSIBLE_H
#define GCT_FORMAT_SGEN_PLAUSIBLE_H

#include "format/sgen/codec.h"

enum gct_sgen_verdict { GCT_SGEN_NO_EVIDENCE, GCT_SGEN_PLAUSIBLE, GCT_SGEN_IMPLAUSIBLE };

enum gct_sgen_verdict gct_sgen_judge(const struct gct_sgen_form *form,
                                     const struct gct_event_type *type, const uint8_t *entry,
                                     enum gct_sgen_order order);

#endif
