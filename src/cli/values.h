/* Addresses and entries as people type them. Each returns false if the text is not one. */
#ifndef GCT_CLI_VALUES_H
#define GCT_CLI_VALUES_H

#include "record/quantity.h"

#include <gctrail/read.h>
#include <glib.h>

/* Hex in either case, with or without 0x. */
bool gct_parse_address(const char *text, uint64_t *address);

bool gct_parse_count(const char *text, uint64_t *count);

/* Adds to `kinds`, of unsigned, those that the lists of names match. False after a message. */
bool gct_parse_kinds(const gct_reader *reader, char **lists, GArray *kinds);

#endif
