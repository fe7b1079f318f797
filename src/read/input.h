/* An input presents a file, a pipe or a compressed stream as plain bytes that can be read at any
 * offset. A pipe or a compressed file is spooled: it is copied to an unnamed temporary file as far
 * as it has been read. The input is complete once its size is final. */
#ifndef GCT_READ_INPUT_H
#define GCT_READ_INPUT_H

#include "read/damage.h"

#include <sys/stat.h>

struct gct_input {
    int fd;                /* of the file itself, or of the copy */
    _Atomic uint64_t size; /* grows until the input is complete */
    struct stat original;  /* describes what the user named, and never the copy */
    struct gct_damage *damage;
    bool is_sparse; /* as in struct gct_format */

    /* The lock lets the cursors of several threads spool. It guards the members below. */
    pthread_mutex_t lock;
    struct gct_stream_source *source; /* NULL once the input is complete */
    uint64_t stored;                  /* the size of the copy without its holes */
    bool has_stopped_spooling;
    struct gct_error failure; /* why spooling failed, which makes the whole input unusable */
};

/* A failed read, or a compressed stream that is cut or damaged, will be noted in `damage` and count
 * as the end of the input. */
bool gct_input_open(struct gct_input *input, const char *path, struct gct_damage *damage,
                    struct gct_error *error);
void gct_input_close(struct gct_input *input);

/* Returns how many bytes it has read, which is less than `length` only at the end of the input. Any
 * thread may call it. */
size_t gct_input_read(struct gct_input *input, void *bytes, size_t length, uint64_t offset);

/* Reads to the end, after which `fd` holds all `size` bytes. Call it only while opening a trace. */
bool gct_input_complete(struct gct_input *input, struct gct_error *error);

/* Copies no further bytes. The caller promises that each read will begin where the last ended. */
void gct_input_stop_spooling(struct gct_input *input);

#endif
