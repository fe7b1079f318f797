/* Units of time, and the parsing of sizes and times as people type them. Each parser returns false
 * if the text is not such a quantity. */
#ifndef GCT_BASE_UNITS_H
#define GCT_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define GCT_NS_PER_US UINT64_C(1000)
#define GCT_NS_PER_MS UINT64_C(1000000)
#define GCT_NS_PER_S UINT64_C(1000000000)

/* Reads 4096, 100M, 100MiB, 1.5 gb and the like. Every unit is a power of 1024. */
bool gct_parse_size(const char *text, uint64_t *bytes);

/* Reads a number and a unit, such as 1.5s or 200 ms. */
bool gct_parse_duration(const char *text, uint64_t *duration_ns);

/* Reads a whole number of at most `most` that is followed by `unit`, such as 5gc. The unit may be
 * "". */
bool gct_parse_times(const char *text, const char *unit, unsigned most, unsigned *times);

#endif
