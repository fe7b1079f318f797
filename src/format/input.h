/* Whatever the user gave, as plain bytes that can be read at any offset. A pipe or a compressed
 * file is first copied to a temporary file with no name. */
#ifndef GCT_FORMAT_INPUT_H
#define GCT_FORMAT_INPUT_H

#include "format/damage.h"

/* How much of the start of a trace `recognises` gets, if the trace is that long. */
#define GCT_INPUT_HEAD_BYTES 4096U

struct gct_input {
    int fd;
    uint64_t size;
};

/* `recognises` is asked early, so that an endless stream of something else is refused at once. A
 * cut or damaged compressed stream is noted in `damage`, and what came before it is kept. */
bool gct_input_open(struct gct_input *input, const char *path,
                    bool (*recognises)(const uint8_t *head, size_t length),
                    struct gct_damage *damage, struct gct_error *error);

void gct_input_close(struct gct_input *input);

#endif
