/* One trial: bytes are made into a trace, a command reads it, and what it prints is checked. */
#ifndef GCT_TESTS_FUZZ_TRIAL_H
#define GCT_TESTS_FUZZ_TRIAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An input begins with these. Every value means something. */
struct choices {
    uint8_t command;
    uint8_t options;
    uint8_t address; /* which of the trace's own is asked about */
    uint8_t manner;  /* for the shape to interpret */
};

/* What the rest of an input is. */
struct shape {
    const char *name;
    /* Turns it into a trace, in place. */
    void (*make_trace)(GByteArray *bytes, uint8_t manner);
    /* The reverse, for a seed. NULL if this shape cannot hold the trace. */
    GByteArray *(*make_input)(const char *path);
};

extern const struct shape gct_shape;
extern const struct shape events_shape;
extern const struct shape mlpd_shape;
extern const struct shape sgen_shape;

/* They end with NULL. */
extern const struct shape *const shapes[];

/* The most that an input may take. */
#define MAX_INPUT_BYTES (64U << 10)

unsigned command_count(void);

/* Works in the current folder. Returns the command's exit status, and aborts if it misbehaves. */
int run_trial(const struct shape *shape, struct choices choices, const uint8_t *rest, size_t size);

/* Aborts if it fails. */
void save_bytes(const char *path, const uint8_t *bytes, size_t length);

/* The plain bytes of a trace of this format, or NULL. */
GByteArray *load_trace(const char *path, const char *format);

/* Changes an input of the shape `events` event by event, and returns its new size. */
size_t mutate_events(uint8_t *rest, size_t size, size_t room, GRand *random,
                     size_t (*mutate_bytes)(uint8_t *bytes, size_t size, size_t room));

#endif
