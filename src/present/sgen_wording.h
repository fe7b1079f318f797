/* How a release of sgen-grep-binprot words each kind of entry, as a list of steps. */
#ifndef GCT_PRESENT_SGEN_WORDING_H
#define GCT_PRESENT_SGEN_WORDING_H

#include "present/sgen_readers.h"

/* What follows a step's words. */
enum gct_sgen_action {
    GCT_END, /* and has no words */
    GCT_SAY_POINTER,
    GCT_SAY_INTEGER,
    GCT_SAY_SIZE,
    GCT_SAY_FLAG,
    GCT_SAY_CARDS, /* the totals of the four counts from this field on */
    GCT_SAY_RATIO, /* this field as a percentage of the next */
    GCT_SAY_NO_MORE,
    GCT_END_IF_NULL
};

#define GCT_SGEN_WORDS_BYTES 48

struct gct_sgen_step {
    char words[GCT_SGEN_WORDS_BYTES];
    uint8_t length;
    uint8_t action;
    uint8_t field; /* of the shape */
    uint8_t index; /* of the same field in the event */
};

struct gct_sgen_wording {
    struct gct_sgen_shape shape;
    bool is_indented;
    bool takes_colour;
    struct gct_sgen_step steps[GCT_MAX_FIELDS + 2];
};

/* For a kind that the reader's dialect lacks, the wording is that of the nearest one that has it.
 * False if none has. */
bool gct_sgen_word_kind(const struct gct_sgen_reader *reader, unsigned kind,
                        struct gct_sgen_wording *wording);

/* Whether two readers print this trace's entries, or its pause times, in the same way. */
bool gct_sgen_readers_agree(const struct gct_sgen_reader *a, const struct gct_sgen_reader *b,
                            const gct_reader *trace, bool pause_times);

#endif
