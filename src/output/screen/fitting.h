/* Makes text fit a width. Each kind of text first loses the part that says least. */
#ifndef GCT_OUTPUT_SCREEN_FITTING_H
#define GCT_OUTPUT_SCREEN_FITTING_H

#include "output/screen/canvas.h"

/* These write as gct_write does. */

/* A sentence loses its end. */
void gct_write_sentence(struct gct_area *area, enum gct_style style, const char *text);

/* A path loses its outer folders, and then its start. */
void gct_write_path(struct gct_area *area, enum gct_style style, const char *path);

/* A command line loses the folders of its paths, and then its end. */
void gct_write_command(struct gct_area *area, enum gct_style style, const char *command);

/* The name of a function or a type loses its parameters, its namespaces, its generic arguments, and
 * then the end of its class or its middle. */
void gct_write_name(struct gct_area *area, enum gct_style style, const char *name);

/* Writes a name and then, if `file` is not NULL, "file:line". To keep the class and the method
 * whole, that loses its folders, its file, and then its line. It keeps the line if it `needs_line`,
 * because that may be all that tells two rows apart. */
void gct_write_site(struct gct_area *area, enum gct_style style, const char *name, const char *file,
                    unsigned line, bool needs_line);

/* Breaks `text` into lines that fit the width of `area`, at spaces where it can. The caller frees
 * the array. */
GPtrArray *gct_wrap(struct gct_area area, const char *text);

#endif
