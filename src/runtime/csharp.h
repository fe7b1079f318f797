/* What gctrail knows about the code that C# compilers generate, both Mono's mcs and Roslyn. These
 * functions are the members of struct gct_naming that have the same names. */
#ifndef GCT_RUNTIME_CSHARP_H
#define GCT_RUNTIME_CSHARP_H

#include <stdbool.h>

char *gct_csharp_find_written_method(const char *method);
bool gct_csharp_is_plumbing(const char *method);
bool gct_csharp_resumes_method(const char *method);

#endif
