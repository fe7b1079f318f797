/* The rules for the roles of native code; see roles.h. */
#include "symbols/roles.h"

#include "symbols/system_headers.h"
#include "symbols/text_lists.h"

#include <string.h>

enum gct_role gct_role_of_file(const char *path)
{
    /* "libgc.so.1" and "libc-2.17.so" have the stems "libgc" and "libc". */
    const char *name = basename(path);
    size_t length = strcspn(name, ".");
    const char *dash = memrchr(name, '-', length);
    g_autofree char *stem =
        g_strndup(name, dash && g_ascii_isdigit(dash[1]) ? (size_t)(dash - name) : length);
    if (!strstr(name, ".so"))
        return GCT_ROLE_PROGRAM;
    if (gct_has_any_prefix(stem, GCT_TEXTS("libgctrail", "libmono-profiler-gctrail")))
        return GCT_ROLE_RECORDER;
    if (g_strv_contains(GCT_TEXTS("libgc", "libgc-threaded"), stem))
        return GCT_ROLE_COLLECTOR;
    if (g_strv_contains(GCT_TEXTS("libgccpp", "libgctba", "libcord"), stem))
        return GCT_ROLE_WRAPPER;
    bool is_standard =
        gct_has_any_prefix(stem, GCT_TEXTS("ld-linux", "ld-musl", "linux-vdso", "linux-gate")) ||
        g_strv_contains(GCT_TEXTS("ld", "libc", "libm", "libmvec", "libdl", "librt", "libpthread",
                                  "libatomic", "libgcc_s", "libgomp", "libunwind", "libstdc++",
                                  "libc++", "libc++abi"),
                        stem);
    return is_standard ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM;
}

static enum gct_role role_of_prefix(const struct gct_symbol *function)
{
    if (g_str_has_prefix(function->name, "GC_"))
        return GCT_ROLE_COLLECTOR;
    return g_str_has_prefix(function->name, "gct_") ? GCT_ROLE_RECORDER : GCT_ROLE_PROGRAM;
}

/* Returns the role of the nearest function from `index` on, in the direction of `step`, that has
 * one of the prefixes or is not static. */
static enum gct_role role_of_neighbour(const GArray *functions, ptrdiff_t index, ptrdiff_t step)
{
    for (; index >= 0 && index < (ptrdiff_t)functions->len; index += step) {
        const struct gct_symbol *function = &g_array_index(functions, struct gct_symbol, index);
        enum gct_role role = role_of_prefix(function);
        if (role != GCT_ROLE_PROGRAM || !function->object)
            return role;
    }
    return GCT_ROLE_PROGRAM;
}

/* Both libraries have a prefix on every function that is not static, and a linker keeps the code of
 * a library together. So a static or nameless function between two of theirs is theirs too. */
enum gct_role gct_role_of_linked_code(gct_binary *binary, uint64_t offset)
{
    const GArray *functions = gct_binary_functions(binary);
    const struct gct_symbol *function = gct_binary_function_at(binary, offset);
    ptrdiff_t last = (ptrdiff_t)gct_binary_functions_up_to(binary, offset) - 1;
    enum gct_role role = role_of_neighbour(functions, last, -1);
    if (role == GCT_ROLE_PROGRAM ||
        role != role_of_neighbour(functions, function ? last : last + 1, 1))
        return GCT_ROLE_PROGRAM;
    /* A program that does not contain libgc may have its own reasons for the prefix. */
    bool lacks_libgc = role == GCT_ROLE_COLLECTOR && !gct_binary_function_named(binary, "GC_init");
    return lacks_libgc ? GCT_ROLE_PROGRAM : role;
}

/* Whether the word is the name of one of the C library's allocators, or a usual variant of one. */
static bool is_allocator_word(const char *word)
{
    return g_strv_contains(GCT_TEXTS("malloc", "malloc0", "mallocz", "zalloc", "calloc", "realloc",
                                     "reallocarray", "memalign", "memdup", "memdup0", "strdup",
                                     "strndup", "asprintf", "vasprintf"),
                           word);
}

/* Whether the word is such a name after one of the marks for "checked", as in xmalloc, emalloc and
 * ckalloc, or after "gc". */
static bool is_marked_allocator_word(const char *word)
{
    for (const char *const *mark = GCT_TEXTS("x", "xn", "e", "ck", "gc", "safe"); *mark; mark++) {
        const char *rest = g_str_has_prefix(word, *mark) ? word + strlen(*mark) : "";
        if (is_allocator_word(rest) || strcmp(rest, "alloc") == 0)
            return true;
    }
    return false;
}

/* A wrapper in C is named after the allocator that it replaces. A name such as safe_malloc is
 * enough. One such as lisp_malloc might as well be a test of malloc, so that function must also be
 * declared like an allocator. Names such as alloc_node and new_list never count. */
static bool is_c_wrapper(const char *name, bool returns_untyped_memory)
{
    const char *const *variants = GCT_TEXTS("atomic", "uncollectable", "pointerless", "noscan",
                                            "zero", "n", "or", "die", "checked", "wrapper");
    const char *const *marks = GCT_TEXTS("x", "g", "gc", "ck", "safe", "checked", "must", "try");
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit(lower, "_", -1);
    guint count = g_strv_length(words);
    while (count > 1 && g_strv_contains(variants, words[count - 1]))
        count--;
    if (count == 0)
        return false;
    const char *last = words[count - 1];
    bool is_marked = count > 1 && g_strv_contains(marks, words[count - 2]);
    if (is_allocator_word(last))
        return count == 1 || is_marked || returns_untyped_memory;
    if (strcmp(last, "alloc") == 0)
        return is_marked && count == 2;
    return is_marked_allocator_word(last) && (count == 1 || *last == 'x' || returns_untyped_memory);
}

/* Whether the method is the one by which a container gets memory from its allocator. */
static bool is_allocator_method(const char *scope, const char *method)
{
    g_autofree char *lower = g_ascii_strdown(scope, method - scope);
    return strcmp(method, "do_allocate") == 0 ||
           (strcmp(method, "allocate") == 0 && strstr(lower, "alloc"));
}

static bool is_wrapper(const char *name, const struct gct_source_place *place)
{
    const char *colons = g_strrstr(name, "::");
    const char *own = colons ? colons + strlen("::") : name;
    return g_strv_contains(GCT_TEXTS("operator new", "operator new[]", "operator new []"), own) ||
           gct_has_any_prefix(name, GCT_TEXTS("CORD_", "GC_selective_alloc",
                                              "gc_allocator::", "gc_allocator_ignore_off_page::",
                                              "traceable_allocator::", "gc_cleanup::")) ||
           is_allocator_method(name, own) || is_c_wrapper(own, place->returns_untyped_memory);
}

static bool is_library(const char *name, const char *file)
{
    if (file && gct_is_system_header(file))
        return true;
    /* A program may specialise a standard template, such as std::hash, in its own source. */
    if (file && !strstr(file, "include/"))
        return false;
    return gct_has_any_prefix(name,
                              GCT_TEXTS("std::", "__gnu_", "__cxxabiv1::", "__cxa_", "__libc_",
                                        "_Unwind_", "boost::", "operator delete")) ||
           strcmp(name, "_start") == 0;
}

enum gct_role gct_role_of_function(const char *bare_name, const struct gct_source_place *place)
{
    if (g_str_has_prefix(bare_name, "gct_"))
        return GCT_ROLE_RECORDER;
    if (!g_str_has_prefix(bare_name, "std::") && is_wrapper(bare_name, place))
        return GCT_ROLE_WRAPPER;
    return is_library(bare_name, place->file) ? GCT_ROLE_LIBRARY : GCT_ROLE_PROGRAM;
}
