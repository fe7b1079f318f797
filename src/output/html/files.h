/* The files that page.cmake builds into the program, each as a string. */
#ifndef GCT_OUTPUT_HTML_FILES_H
#define GCT_OUTPUT_HTML_FILES_H

extern const char gct_html_template[];
extern const char gct_html_style[];
extern const char gct_html_script[];  /* the chart library, followed by our scripts */
extern const char gct_html_licence[]; /* the licence of the chart library */

#endif
