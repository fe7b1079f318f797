/* Keeps the symbols of each image of the program, and notes in the trace which images have none. */
#ifndef GCT_MONO_IMAGE_SYMBOLS_H
#define GCT_MONO_IMAGE_SYMBOLS_H

#include "symbol_file.h"

/* `limit` is gct_config.limit. */
void gct_mono_prepare_image_symbols(uint64_t limit);

/* Loads the symbols on the first call for this image. Returns NULL if it has none. */
gct_mono_symbols *gct_mono_symbols_of(MonoImage *image);

/* Forgets an image that is being unloaded. Returns its symbols, which the caller must close. */
gct_mono_symbols *gct_mono_take_symbols(MonoImage *image);

#endif
