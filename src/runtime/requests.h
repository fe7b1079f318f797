/* Reads the options of a recording from the properties of its trace. */
#ifndef GCT_RUNTIME_REQUESTS_H
#define GCT_RUNTIME_REQUESTS_H

#include "trace/traits.h"

/* `declared` must already hold the traits that the trace declares. */
struct gct_requests gct_requests_of(const gct_reader *reader, const struct gct_traits *declared);

#endif
