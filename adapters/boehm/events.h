/* The events that the Boehm adapter declares, by their index in gct_config.events. adapter.c has
 * their fields. */
#ifndef GCT_BOEHM_EVENTS_H
#define GCT_BOEHM_EVENTS_H

enum {
    GCT_BOEHM_DOUBTFUL_REFERENCE,
    GCT_BOEHM_DOUBTFUL_ROOT,
    GCT_BOEHM_TRANSIENT_REGISTER,
    GCT_BOEHM_TRANSIENT_UNREGISTER
};

#endif
