/* Decides by its assembly whether a class is the program's or the class library's. A namespace
 * cannot say that: a program may use `System.Foo`, and `Mono.` has both libraries and programs. */
#ifndef GCT_MONO_ROLES_H
#define GCT_MONO_ROLES_H

#include <gctrail/role.h>
#include <mono/metadata/class.h>
#include <stdbool.h>

/* Returns GCT_ROLE_PROGRAM or GCT_ROLE_LIBRARY. It takes no lock. */
enum gct_role gct_mono_role_of_class(MonoClass *class);

/* Returns the role of the method's class. The constructor of one of the program's exceptions is a
 * wrapper instead, so that the whole exception is charged to the code that throws it. */
enum gct_role gct_mono_role_of_method(MonoMethod *method);

bool gct_mono_constructs_exception(MonoMethod *method);

/* Whether the image is part of this installation of Mono, as a library or as a tool. */
bool gct_mono_is_shipped_with_mono(MonoImage *image);

#endif
