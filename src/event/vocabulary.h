/* The event table as data. */
#ifndef GCT_EVENT_VOCABULARY_H
#define GCT_EVENT_VOCABULARY_H

#include "event/schema.h"

/* Built-in kinds are below this. */
#define GCT_BUILT_IN_LIMIT 192U

/* The built-in event with all its fields, extra ones included. False if there is no such kind. */
bool gct_built_in_schema(unsigned kind, struct gct_schema *schema);

/* The fields that gct_emit takes for it, in the form of gct_event_spec.fields, or NULL. */
const char *gct_built_in_recorded_fields(unsigned kind);

/* GCT_FAMILY_CUSTOM for any kind that is not built in. Safe in a signal handler. */
enum gct_family gct_family_of(unsigned kind);

/* The word that outputs use for a family. */
const char *gct_family_word(enum gct_family family);

/* GCT_EV_NONE if no built-in event has this name. */
enum gct_kind gct_built_in_kind(const char *name);

#endif
