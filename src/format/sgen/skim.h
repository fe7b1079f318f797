/* Steps over the entries that a filter cannot want, without decoding them. */
#ifndef GCT_FORMAT_SGEN_SKIM_H
#define GCT_FORMAT_SGEN_SKIM_H

#include "format/filter.h"
#include "format/sgen/codec.h"

#define GCT_SGEN_PROBES 3

/* Where to look in an entry to rule it out. */
struct gct_sgen_probe {
    uint8_t addresses[GCT_SGEN_PROBES]; /* offsets; some may repeat */
    uint8_t size;
    uint64_t reach_mask; /* bits of the size that the sieve does not allow for */
};

struct gct_sgen_skimmer {
    const uint8_t *sieve; /* NULL if no entry needs probing */
    /* All by an entry's first byte. */
    uint8_t steps[256]; /* its length; 0 if it must be decoded */
    struct gct_sgen_probe probes[256];
};

/* Entries whose first byte is set in `needed` are never stepped over. A NULL filter wants
 * nothing. */
void gct_sgen_skimmer_init(struct gct_sgen_skimmer *skimmer, const struct gct_sgen_codec *codec,
                           const struct gct_schema *schemas, const gct_filter *filter,
                           const bool needed[256]);

/* Returns the first entry that must be decoded, or else the first that begins at `limit` or later,
 * and counts those before it. Every entry that begins before `limit` must be readable whole. */
const uint8_t *gct_sgen_skim(const struct gct_sgen_skimmer *skimmer, const uint8_t *next,
                             const uint8_t *limit, uint64_t *entries);

#endif
