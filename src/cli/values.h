/* Parses the values of options and arguments, as people type them. Each function returns false if
 * the text is not such a value. */
#ifndef GCT_CLI_VALUES_H
#define GCT_CLI_VALUES_H

#include "base/units.h"
#include "cli/command.h"

#include <gctrail/read.h>
#include <glib.h>

#define GCT_SKIP_FRAME_OPTION(target)                       \
    GCT_REPEATED_OPTION("skip-frame", 0, target, "PATTERN", \
                        "This function or file is a wrapper, and never a site; repeatable")

/* Accepts hex digits in either letter case, with or without 0x. */
bool gct_parse_address(const char *text, uint64_t *address);

bool gct_parse_count(const char *text, uint64_t *count);

/* Parses the value of --top, for which "all" gives UINT64_MAX. If `text` is NULL, *rows keeps its
 * value. It prints a message before it returns false. */
bool gct_parse_top(const struct gct_command *command, const char *text, uint64_t *rows);

/* Sets *index to the place of `text` in `words`, in any letter case. The list ends with NULL. If
 * `text` is NULL, the option was not given and *index keeps its value. For any other word it prints
 * a message that names `option` and lists the words, and returns false. */
bool gct_parse_keyword(const struct gct_command *command, const char *option, const char *text,
                       const char *const *words, unsigned *index);

/* Each of `lists` holds names of events, with commas between them and * as a wildcard. This appends
 * the kinds that they match to `kinds`, an array of unsigned. If a name matches none, it prints a
 * message and returns false. */
bool gct_parse_kinds(const gct_reader *reader, char **lists, GArray *kinds);

#endif
