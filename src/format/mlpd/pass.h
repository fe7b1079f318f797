/* One reading of a capture, in time order. */
#ifndef GCT_FORMAT_MLPD_PASS_H
#define GCT_FORMAT_MLPD_PASS_H

#include "format/mlpd/capture.h"

struct gct_mlpd_pass *gct_mlpd_pass_new(const struct gct_mlpd_capture *capture);
void gct_mlpd_pass_free(struct gct_mlpd_pass *pass);

/* As in struct gct_format. */
void gct_mlpd_pass_rewind(struct gct_mlpd_pass *pass, const gct_filter *filter);
void gct_mlpd_pass_read(struct gct_mlpd_pass *pass, struct gct_batch *batch);

#endif
