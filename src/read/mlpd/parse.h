/* The general parser, which decodes a record of any type in any version of the format. */
#ifndef GCT_READ_MLPD_PARSE_H
#define GCT_READ_MLPD_PARSE_H

#include "read/mlpd/record.h"

/* Decodes the next record. Returns false if the decoder has failed. */
bool gct_mlpd_take_record(struct gct_mlpd_decoder *in, struct gct_mlpd_record *record);

#endif
