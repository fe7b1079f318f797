/* The keys that the display reports. A printable ASCII character stands for itself. */
#ifndef GCT_OUTPUT_SCREEN_KEYS_H
#define GCT_OUTPUT_SCREEN_KEYS_H

enum gct_key {
    GCT_KEY_NONE = 0, /* no key is waiting */
    GCT_KEY_UP = 0x100,
    GCT_KEY_DOWN,
    GCT_KEY_LEFT,
    GCT_KEY_RIGHT,
    GCT_KEY_PAGE_UP,
    GCT_KEY_PAGE_DOWN,
    GCT_KEY_HOME,
    GCT_KEY_END,
    GCT_KEY_ENTER,
    GCT_KEY_ESCAPE,
    GCT_KEY_TAB,
    GCT_KEY_OTHER,
    GCT_KEY_REDRAW,      /* the screen has been resized, or has lost its content */
    GCT_KEY_END_OF_INPUT /* the terminal has gone */
};

#endif
