/* Skips the entries that a filter cannot want, without decoding them.
 *
 * An entry of an unwanted kind is skipped by its length. In a search, an entry of a wanted kind is
 * skipped too if the prefilter rules out its keys, which are the addresses and vtables in it.
 *
 * This makes a search for an address about three times as fast, and `--pause-times` nearly twice as
 * fast. */
#ifndef GCT_READ_SGEN_SKIP_H
#define GCT_READ_SGEN_SKIP_H

#include "read/filter.h"
#include "read/sgen/codec.h"

#define GCT_SGEN_MAX_KEYS 3

/* Where the keys of one kind of entry are. */
struct gct_sgen_keys {
    uint8_t addresses[GCT_SGEN_MAX_KEYS]; /* offsets in the entry; some may be repeated */
    uint8_t size;
    /* If the size has one of these bits, the range exceeds the prefilter's reach. */
    uint64_t reach_mask;
};

struct gct_sgen_skip_table {
    const uint8_t *prefilter; /* NULL if no entry's keys need testing */
    /* These two are indexed by the first byte of an entry. */
    uint8_t steps[256]; /* the entry's length, or 0 if it must be decoded */
    struct gct_sgen_keys keys[256];
};

/* An entry is never skipped if `needed` is true for its first byte. A NULL filter wants no
 * entry. */
void gct_sgen_skip_table_init(struct gct_sgen_skip_table *skip_table,
                              const struct gct_sgen_codec *codec, const struct gct_schema *schemas,
                              const gct_filter *filter, const bool needed[256]);

/* Returns the first entry that must be decoded, or else the first that begins at `limit` or later.
 * Adds the number of skipped entries to *entries. Every entry that begins before `limit` must be
 * wholly in memory. */
const uint8_t *gct_sgen_skip(const struct gct_sgen_skip_table *skip_table, const uint8_t *next,
                             const uint8_t *limit, uint64_t *entries);

#endif
