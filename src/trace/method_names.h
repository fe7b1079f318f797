/* Joins a trace's `method_name` and `source_line` events, and gives each frame its location. A
 * program has far more methods than a report shows, so a location is made when it is asked for. */
#ifndef GCT_TRACE_METHOD_NAMES_H
#define GCT_TRACE_METHOD_NAMES_H

#include "trace/definitions.h"
#include "trace/location.h"

#include <gctrail/read.h>

typedef struct gct_method_names gct_method_names;

/* `texts` and the patterns of `naming` must outlive the table. */
gct_method_names *gct_method_names_new(GStringChunk *texts, const struct gct_naming *naming);
void gct_method_names_free(gct_method_names *methods);

void gct_method_names_add(gct_method_names *methods, const struct gct_event *event);
void gct_method_names_remove_looked_up(gct_method_names *methods);

/* Call this between changes and look-ups. Returns whether the changes may have altered a location
 * that was asked for before. */
bool gct_method_names_settle(gct_method_names *methods);

/* Each item begins with a struct gct_definition. */
const struct gct_definitions *gct_method_definitions(const gct_method_names *methods);
/* Returns the name of the item at this index, or NULL. */
const char *gct_method_text_at(const gct_method_names *methods, size_t index);

/* These are described in names.h. */
struct gct_name gct_method_names_find(const gct_method_names *methods, uint64_t id, uint64_t entry);
const struct gct_location *gct_method_location(gct_method_names *methods, uint64_t id,
                                               uint64_t entry);
const struct gct_location *gct_method_location_named(gct_method_names *methods, const char *name);

/* Makes the locations of all frames, for a question about all of them. */
const gct_locations *gct_method_names_locate_all(gct_method_names *methods);

#endif
