/* Builds names in buffers of a fixed size. Unlike snprintf, these functions may run in a signal
 * handler. */
#ifndef GCT_BOEHM_LANGUAGE_NAMES_H
#define GCT_BOEHM_LANGUAGE_NAMES_H

#include "language.h"

/* This has room for a function, the base name of its file, and a line. */
#define GCT_LANGUAGE_FRAME_NAME_BYTES (2 * GCT_LANGUAGE_NAME_BYTES)

/* Each of these appends to the string `name` as much as fits, and returns whether all of it did. */
bool gct_language_append(char *name, size_t capacity, const char *text);
bool gct_language_append_part(char *name, size_t capacity, const char *text, size_t length);
bool gct_language_append_number(char *name, size_t capacity, unsigned number);

/* Appends the name that users see for a frame, as in "parse at lexer.scm:12". */
void gct_language_append_frame(char *name, size_t capacity, const struct gct_language_frame *frame);

#endif
