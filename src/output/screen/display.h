/* The terminal as a full screen: it shows canvases and reports keys. This is the only module that
 * calls ncurses. A process has at most one display, on its standard input and output. */
#ifndef GCT_OUTPUT_SCREEN_DISPLAY_H
#define GCT_OUTPUT_SCREEN_DISPLAY_H

#include "output/screen/canvas.h"
#include "output/screen/keys.h"

/* Whether standard input and output are terminals, of a known type that can place its cursor. */
bool gct_display_is_possible(void);

/* Takes over the terminal; see rescue.h for how it is given back if the program is killed. Returns
 * false, and leaves the terminal as it was, if ncurses cannot start. */
bool gct_display_open(bool takes_colour);
void gct_display_close(void);

/* Returns an empty canvas of the terminal's present size, which the caller frees. */
gct_canvas *gct_display_new_canvas(void);

/* Sends the terminal what has changed since the last canvas. */
void gct_display_show(const gct_canvas *canvas);

/* Returns a character or an `enum gct_key`, without waiting. Call it when standard input is ready,
 * and after a signal. After Ctrl-Z, the process stops here until it is continued. */
int gct_display_read_key(void);

#endif
