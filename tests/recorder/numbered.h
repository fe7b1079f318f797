/* A workload that can be checked without a record of what it emitted. Each writer thread numbers
 * its events from 0. An event's kind and contents are computed from its writer and number, so the
 * reader can detect a torn, repeated or missing event. The events have every timing, and both fixed
 * and variable sizes. */
#ifndef GCT_TESTS_RECORDER_NUMBERED_H
#define GCT_TESTS_RECORDER_NUMBERED_H

#include "recorder/host.h"

#define MAX_WRITERS 64

/* This many events are more than a thread's ring can hold. */
#define RINGFUL 30000U

void emit_numbered(unsigned writer, uint64_t number);
void signal_numbered(unsigned writer, uint64_t number);

/* Emits the numbers from `first` up to, but not including, `end`. */
void emit_range(unsigned writer, uint64_t first, uint64_t end);

/* Returns how many of a writer's first `count` events are name events. */
uint64_t names_among(uint64_t count);

struct numbered {
    unsigned writer;
    uint64_t number;
};

/* Decodes a numbered event, or returns false for any other. Fails the test if it is torn. */
bool read_numbered(const struct gct_event *event, struct numbered *numbered);

struct tally {
    uint64_t first_entry;
    uint64_t lost;
    uint64_t waits;
    struct writer_tally {
        uint64_t count; /* excluding name events from before `first_entry` */
        uint64_t first;
        uint64_t end; /* the last number, plus 1 */
        uint64_t names;
        uint64_t thread;
    } writers[MAX_WRITERS];
};

/* Reads a whole trace. Fails the test unless entries are consecutive and each writer's numbers
 * rise, with no gap if nothing was lost. */
struct tally tally_trace(const char *path, enum gct_ending ending);

/* The trace must hold exactly the first `count` events of each of `writers` writers. */
void assert_complete(const char *path, enum gct_ending ending, unsigned writers, uint64_t count);

/* Runs write(0), write(1) and so on, each on its own thread, and waits for them. */
void run_writers(unsigned count, void (*write)(unsigned writer));

#endif
