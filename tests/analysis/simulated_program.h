/* Records a simulated program on a simulated collector, through the real recorder. Only the sampled
 * objects are simulated, so a run that allocates hundreds of megabytes takes milliseconds. */
#ifndef GCT_TESTS_ANALYSIS_SIMULATED_PROGRAM_H
#define GCT_TESTS_ANALYSIS_SIMULATED_PROGRAM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MIB (1024.0 * 1024)

/* What a part of the program does with its objects. `shape` is a share of the run, or a count. */
enum habit {
    LINEAR_LEAK,
    BURSTY_LEAK,     /* in `shape` bursts */
    LATE_LEAK,       /* from the position `shape` on */
    HIDDEN_LEAK,     /* among a larger working set of the same stack, which lives for `shape` */
    DOUBLING_LEAK,   /* one buffer */
    WINDOW,          /* each object lives for `shape` */
    RANDOM_EVICTION, /* each lives for `shape` on average, once the cache is full */
    WARM_UP,         /* fills a table up to the position `shape` */
    MEMOIZATION,     /* fills a table ever more slowly, with the time constant `shape` */
    BATCHES,         /* `shape` batches, each dropped when it is full */
    POOL,            /* grows whenever the demand sets a record */
    HABITS,
    /* A queue whose consumer is slower than its producer. It takes several full collections to tell
     * it from a window, so no random program has one. */
    BACKLOG
};

static inline bool is_leak(enum habit habit)
{
    return habit < WINDOW;
}

struct structure {
    enum habit habit;
    double bytes; /* that are alive at most; for a leak, that are lost */
    double shape;
    const char *type; /* it is allocated by the method "P:Make" followed by this name */
};

enum ending { KILLED, EXITS_WITH_STATICS, EXITS_WITH_LOCALS };

#define MAX_STRUCTURES 4

struct program {
    struct structure structures[MAX_STRUCTURES];
    size_t count;
    double garbage; /* bytes that die at once */
    bool is_generational;
    enum ending ending;
};

/* Call this between begin_trace and end_trace. It takes a millisecond for each MiB allocated. */
void run_program(const struct program *program, GRand *random);

#endif
