/* Defines a trial, the unit of fuzzing: an input is turned into a trace, a command reads the trace,
 * and the command's output is checked. */
#ifndef GCT_TESTS_FUZZ_TRIAL_H
#define GCT_TESTS_FUZZ_TRIAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An input begins with these bytes. Every value is valid. */
struct choices {
    uint8_t command;
    uint8_t options;
    uint8_t address; /* chooses which address in the trace the command asks about */
    uint8_t manner;  /* for the shape to interpret */
};

/* A shape says how the rest of an input is turned into a trace. */
struct shape {
    const char *name;
    /* Turns the input into a trace, in place. */
    void (*make_trace)(GByteArray *bytes, uint8_t manner);
    /* Turns a trace into an input, to serve as a seed. Returns NULL if this shape cannot hold the
     * trace. */
    GByteArray *(*make_input)(const char *path);
};

extern const struct shape gct_shape;
extern const struct shape events_shape;
extern const struct shape mlpd_shape;
extern const struct shape sgen_shape;

/* The list ends with NULL. */
extern const struct shape *const shapes[];

/* The largest size of an input. */
#define MAX_INPUT_BYTES (64U << 10)

unsigned command_count(void);

/* Runs one trial in the current folder. Returns the command's exit status, and aborts if the
 * command misbehaves. */
int run_trial(const struct shape *shape, struct choices choices, const uint8_t *rest, size_t size);

/* Writes a file, and aborts on failure. */
void save_bytes(const char *path, const uint8_t *bytes, size_t length);

/* Returns the decompressed bytes of the trace, or NULL if it does not have this format. */
GByteArray *load_trace(const char *path, const char *format);

/* Changes an input of the shape `events` event by event, and returns its new size. */
size_t mutate_events(uint8_t *rest, size_t size, size_t room, GRand *random,
                     size_t (*mutate_bytes)(uint8_t *bytes, size_t size, size_t room));

#endif
