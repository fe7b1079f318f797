/* What is known about a runtime's code from names alone, for dividing its CPU time. Each function
 * that returns a role returns GCT_ROLE_UNSTATED if the name says nothing. */
#ifndef GCT_TRACE_CODE_CATALOGUE_H
#define GCT_TRACE_CODE_CATALOGUE_H

#include <gctrail/role.h>
#include <stdbool.h>

struct gct_code_catalogue {
    /* These two take a module's file name without its folder. The C library works for whoever has
     * called it. */
    enum gct_role (*role_of_module)(const char *file);
    bool (*is_c_library)(const char *file);
    /* Whether the module at this path came with the system, as opposed to the user's own build. */
    bool (*is_installed)(const char *path);

    enum gct_role (*role_of_thread)(const char *name);
    enum gct_role (*role_of_method)(const char *name);
    /* Whether all that this method does is call one native function, after which it is named. */
    bool (*is_native_stub)(const char *method);

    /* The methods of a sample belong to a language whose interpreter and primitives are native
     * library code. Their time counts for the innermost method. */
    bool methods_are_interpreted;
    const char *recorder_frame; /* the name of the frame that stands for the recorder's work */
};

#endif
