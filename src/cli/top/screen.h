/* The loop of `top` on a terminal. */
#ifndef GCT_CLI_TOP_SCREEN_H
#define GCT_CLI_TOP_SCREEN_H

#include "cli/top/session.h"

/* Whether there is a terminal that can show the view and send it keys. */
bool gct_top_screen_is_possible(void);

/* Shows the session until the user quits or the terminal goes away. Returns false, having shown
 * nothing, if the terminal cannot be set up. */
bool gct_run_top_screen(gct_top_session *session, const struct gct_top_options *options);

#endif
