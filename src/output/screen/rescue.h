/* Gives the terminal back when the program ends without closing the display: on a fatal signal, or
 * when memory runs out. ncurses cannot be called then, since it allocates and may be in the middle
 * of a call, so all that is needed is prepared beforehand.
 *
 * While the rescue is armed, what is written to standard error is held back, if that is a terminal.
 * It would otherwise be scattered over the screen, and vanish with it. */
#ifndef GCT_OUTPUT_SCREEN_RESCUE_H
#define GCT_OUTPUT_SCREEN_RESCUE_H

#include <stdbool.h>

/* Call this while the terminal is in its normal modes. `leaving` holds the control sequences that
 * leave the full screen. */
void gct_rescue_arm(const char *leaving);

/* Says whether the program has the terminal. While it is stopped, the shell has it. */
void gct_rescue_set_needed(bool is_needed);

/* Restores the terminal if that is needed, and writes what was held back. It allocates nothing, may
 * run in a signal handler, and does nothing the second time. */
void gct_rescue_terminal(void);

#endif
