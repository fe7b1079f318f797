/* Recognises the class library by the keys with which it is signed, which holds wherever it is
 * installed; see roles.h. The platform's own tools, such as xbuild, keep their code in assemblies
 * with the same keys. When one of those runs, only the base of the class library counts as such. */
#include "roles.h"

#include <gctrail/site_rank.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/loader.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static bool has_platform_key(MonoAssembly *assembly)
{
    static const char *const key_tokens[] = {
        "b77a5c561934e089", /* ECMA */
        "b03f5f7f11d50a3a", /* the .NET Framework */
        "31bf3856ad364e35", /* its later additions */
        "7cec85d7bea7798e", /* its portable profiles */
        "cc7b13ffcd2ddd51", /* .NET Standard */
        "adb9793829ddae60", /* ASP.NET Core and Microsoft.Extensions */
        "0738eb9f132ed756", /* Mono */
    };
    const char *token =
        (const char *)mono_assembly_name_get_pubkeytoken(mono_assembly_get_name(assembly));
    for (size_t i = 0; token && i < COUNT_OF(key_tokens); i++)
        if (strcmp(token, key_tokens[i]) == 0)
            return true;
    return false;
}

/* Whether `name` is `family`, or continues it after a dot. */
static bool is_in_family(const char *name, const char *family)
{
    return gct_name_has_prefix(name, family) &&
           (name[strlen(family)] == '\0' || name[strlen(family)] == '.');
}

static bool is_base_library(MonoImage *image)
{
    static const char *const families[] = {"System",        "netstandard", "I18N",
                                           "Mono.Security", "Mono.Posix",  "Microsoft.CSharp"};
    const char *name = mono_image_get_name(image);
    for (size_t i = 0; name && i < COUNT_OF(families); i++)
        if (is_in_family(name, families[i]))
            return true;
    return false;
}

/* Anyone may install an assembly in the global cache, so there the key must decide. */
bool gct_mono_is_shipped_with_mono(MonoImage *image)
{
    const char *path = mono_image_get_filename(image);
    const char *root = mono_assembly_getrootdir();
    if (!path || !root || !gct_name_has_prefix(path, root))
        return false;
    MonoAssembly *assembly = mono_image_get_assembly(image);
    return gct_name_has_prefix(path + strlen(root), "/mono/gac/")
               ? assembly && has_platform_key(assembly)
               : gct_name_has_prefix(path + strlen(root), "/mono/");
}

static bool runs_platform_tool(void)
{
    MonoAssembly *program = mono_assembly_get_main();
    return program && (has_platform_key(program) ||
                       gct_mono_is_shipped_with_mono(mono_assembly_get_image(program)));
}

enum gct_role gct_mono_role_of_class(MonoClass *class)
{
    MonoImage *image = mono_class_get_image(class);
    if (image == mono_get_corlib())
        return GCT_ROLE_LIBRARY;
    MonoAssembly *assembly = mono_image_get_assembly(image);
    return assembly && has_platform_key(assembly) &&
                   (is_base_library(image) || !runs_platform_tool())
               ? GCT_ROLE_LIBRARY
               : GCT_ROLE_PROGRAM;
}

bool gct_mono_constructs_exception(MonoMethod *method)
{
    if (strcmp(mono_method_get_name(method), ".ctor") != 0)
        return false;
    MonoClass *class = mono_method_get_class(method);
    while (class && class != mono_get_exception_class())
        class = mono_class_get_parent(class);
    return class != NULL;
}

enum gct_role gct_mono_role_of_method(MonoMethod *method)
{
    enum gct_role role = gct_mono_role_of_class(mono_method_get_class(method));
    return role == GCT_ROLE_PROGRAM && gct_mono_constructs_exception(method) ? GCT_ROLE_WRAPPER
                                                                             : role;
}
