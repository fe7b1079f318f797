/* Looks up the built-in events, which <gctrail/event_table.h> defines, by kind or by name. */
#ifndef GCT_EVENT_VOCABULARY_H
#define GCT_EVENT_VOCABULARY_H

#include "event/schema.h"

/* Every built-in kind is below this number. */
#define GCT_BUILT_IN_LIMIT 192U

/* Fills in the schema of a built-in event with all its fields, including the extra ones. Returns
 * false if there is no such kind. */
bool gct_built_in_schema(unsigned kind, struct gct_schema *schema);

/* Returns the fields that gct_emit takes for this kind, in the form of gct_event_spec.fields.
 * Returns NULL if there is no such kind. */
const char *gct_built_in_recorded_fields(unsigned kind);

/* Returns GCT_FAMILY_CUSTOM for a kind that is not built in. It may run in a signal handler. */
enum gct_family gct_family_of(unsigned kind);

/* Returns the word that outputs use for a family. */
const char *gct_family_word(enum gct_family family);

/* Returns GCT_EV_NONE if no built-in event has this name. */
enum gct_kind gct_built_in_kind(const char *name);

#endif
