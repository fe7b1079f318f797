/* An outcome is everything that reading a trace gave. It outlives the reader, and its events can be
 * compared with memcmp. */
#ifndef GCT_TESTS_FORMAT_OUTCOME_H
#define GCT_TESTS_FORMAT_OUTCOME_H

#include "support/support.h"

struct kept {
    uint64_t entry;
    uint64_t time_ns;
    uint64_t thread;
    uint16_t kind;
    uint16_t worker;
    uint16_t flags;
    uint16_t present;
    uint64_t values[GCT_MAX_FIELDS]; /* from digest_value */
};

struct outcome {
    struct gct_error error; /* GCT_OK if the trace opened */
    struct gct_trace_info info;
    GArray *events;    /* of struct kept */
    GArray *damage;    /* of struct gct_error */
    size_t heap_bytes; /* the memory that the reader held at the end; 0 under a sanitizer */
};

#define EVENT_AT(outcome, index) (&g_array_index((outcome)->events, struct kept, index))
#define DAMAGE_AT(outcome, index) (&g_array_index((outcome)->damage, struct gct_error, index))

/* Returns a number unchanged, and for a text or a list combines its length and checksum. */
uint64_t digest_value(enum gct_field_type type, gct_value value);

/* Reads from the reader's current position to the end. */
struct outcome *read_rest(gct_reader *reader);
struct outcome *read_path(const char *path);
struct outcome *read_bytes(const void *bytes, size_t length);
void free_outcome(struct outcome *outcome);
typedef struct outcome outcome_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outcome_t, free_outcome)

void assert_same_events(const struct outcome *got, const struct outcome *wanted);
void assert_undamaged(const struct outcome *outcome);
void assert_only_damage(const struct outcome *outcome, enum gct_cause cause, uint64_t offset);

GByteArray *load_file(const char *path);
void save_file(const char *path, const void *bytes, size_t length);

uint64_t random_word(GRand *random);
size_t random_below(GRand *random, size_t limit);

#endif
