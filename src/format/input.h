/* Whatever the user gave, as plain bytes that can be read at any offset. A pipe or a compressed
 * file is copied, as far as it has been read, to a temporary file with no name. */
#ifndef GCT_FORMAT_INPUT_H
#define GCT_FORMAT_INPUT_H

#include "format/damage.h"

#include <sys/stat.h>

struct gct_input {
    int fd;
    uint64_t size; /* so far, until the input is complete */
    struct stat origin;
    struct gct_damage *damage;
    struct gct_stream_source *source; /* NULL once there is no more to come */
    uint64_t stored;                  /* of the copy's bytes, those that are no holes */
    bool has_rings;
    bool forgets;
    struct gct_error failure; /* of the copy, which makes the whole input unusable */
};

/* A cut or damaged compressed stream and a failed read are noted in `damage`, and count as the end
 * of the input. */
bool gct_input_open(struct gct_input *input, const char *path, struct gct_damage *damage,
                    struct gct_error *error);
void gct_input_close(struct gct_input *input);

/* Returns how many bytes it has read: fewer than `length` only at the end. */
size_t gct_input_read(struct gct_input *input, void *bytes, size_t length, uint64_t offset);

/* Reads to the end, after which `fd` holds all `size` bytes. */
bool gct_input_complete(struct gct_input *input, struct gct_error *error);

/* Promises that from now on reads follow one another, so that nothing more needs copying. */
void gct_input_stop_keeping(struct gct_input *input);

#endif
