/* How a release of sgen-grep-binprot words each kind of entry. A wording is a list of steps, and
 * each step prints some fixed words and then performs an action, such as printing a field. */
#ifndef GCT_COMPAT_SGEN_GREP_WORDING_H
#define GCT_COMPAT_SGEN_GREP_WORDING_H

#include "compat/sgen_grep/releases.h"

/* What follows a step's words. */
enum gct_sgen_action {
    GCT_END, /* the line ends; this step has no words */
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

/* Fills in the wording of a kind. If the release's dialect lacks the kind, the nearest dialect that
 * has it is used. Returns false if no dialect has it. */
bool gct_sgen_word_kind(const struct gct_sgen_release *release, unsigned kind,
                        struct gct_sgen_wording *wording);

/* Whether two releases print this trace's entries, or its pause times, in the same way. */
bool gct_sgen_releases_agree(const struct gct_sgen_release *a, const struct gct_sgen_release *b,
                             const gct_reader *trace, bool pause_times);

#endif
