/* The view of `top` on a terminal. Keys and figures change a state (state.h), the layout draws that
 * on a canvas (canvas.h), and the display copies the canvas to the terminal (display.h). */
#ifndef GCT_OUTPUT_SCREEN_LAYOUT_H
#define GCT_OUTPUT_SCREEN_LAYOUT_H

#include "output/screen/state.h"

/* Draws on an empty canvas of any size. Returns which part of the page's list it shows. */
struct gct_viewport gct_lay_out(gct_canvas *canvas, const struct gct_screen_state *state);

#endif
