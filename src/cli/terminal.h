/* Colour and the progress line, which are shown only on a terminal. */
#ifndef GCT_CLI_TERMINAL_H
#define GCT_CLI_TERMINAL_H

#include <stdbool.h>

bool gct_output_takes_colour(void);

/* The `progress` function of an analysis context. It shows nothing for a pass that ends quickly. */
void gct_show_progress(double fraction);

#endif
