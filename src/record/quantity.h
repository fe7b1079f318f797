/* Sizes and times as people type them. Each returns false if the text is not one. */
#ifndef GCT_RECORD_QUANTITY_H
#define GCT_RECORD_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Reads 4096, 100M, 100MiB, 1.5 gb and the like. Every unit is a power of 1024. */
bool gct_parse_size(const char *text, uint64_t *bytes);

/* A number and a unit, such as 1.5s or 200 ms. */
bool gct_parse_duration(const char *text, uint64_t *duration_ns);

/* A whole number of times, followed by `unit`: 5gc, or with "" just 5. */
bool gct_parse_times(const char *text, const char *unit, unsigned most, unsigned *times);

#endif
