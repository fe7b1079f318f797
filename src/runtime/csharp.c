/* Recognises generated code by its name. A compiler puts the name of the user's method between "<"
 * and ">" at the start of an identifier, where C# itself cannot have them:
 *
 *                   mcs                                 Roslyn
 *     async         P/<Run>c__async0:MoveNext           P/<Run>d__1:MoveNext
 *     iterator      P/<Run>c__Iterator0:MoveNext        P/<Run>d__1:MoveNext
 *     lambda        P:<Run>m__0                         P/<>c:<Run>b__1_0
 *     closure       P/<Run>c__AnonStorey0:<>m__0        P/<>c__DisplayClass1_0:<Run>b__0
 *     local         (none)                              P:<Run>g__Local|1_0
 *
 * These nest, as in P/<>c/<<Run>b__1_0>d:MoveNext for an async lambda. */
#include "runtime/csharp.h"

#include <gctrail/site_rank.h>
#include <glib.h>

/* Returns the end of the identifier or class that begins at `start`, with its generic arguments. */
static const char *end_of_part(const char *start, const char *separators)
{
    for (int depth = 0; *start && (depth > 0 || !strchr(separators, *start)); start++)
        depth += (*start == '<') - (*start == '>');
    return start;
}

/* Returns the user's name that a generated identifier holds, or NULL if it holds none. */
static char *name_inside(const char *identifier)
{
    const char *start = identifier + strspn(identifier, "<");
    const char *end = end_of_part(start, ">");
    if (start == identifier || end == start || *end != '>')
        return NULL;
    /* Roslyn writes the dots of an explicit implementation of an interface as hyphens here. */
    return g_strdelimit(g_strndup(start, (size_t)(end - start)), "-", '.');
}

/* Of the members of a generated class, only these run the user's code. The others, such as Current
 * and the constructor, are called by the user's code and are best charged to their caller. */
static bool has_users_code(const char *member)
{
    return *member == '<' || g_str_has_prefix(member, "MoveNext ") ||
           g_str_has_prefix(member, "Dispose ") ||
           g_str_has_prefix(member, "System.IDisposable.Dispose ");
}

/* Returns the first "/<" that is not within generic arguments, or NULL. */
static const char *find_generated_class(const char *method, const char *colon)
{
    const char *slash = end_of_part(method, "/:");
    while (slash < colon && slash[1] != '<')
        slash = end_of_part(slash + 1, "/:");
    return slash < colon ? slash : NULL;
}

char *gct_csharp_find_written_method(const char *method)
{
    const char *colon = strchr(method, '<') && *method != '(' ? end_of_part(method, ":") : "";
    if (*colon != ':' || !has_users_code(colon + 1))
        return NULL;
    const char *generated = find_generated_class(method, colon);
    g_autofree char *name = name_inside(colon + 1);
    for (const char *slash = generated; !name && slash && slash < colon;
         slash = end_of_part(slash + 1, "/:"))
        name = name_inside(slash + 1);
    if (!name)
        return NULL;
    return g_strdup_printf("%.*s:%s", (int)((generated ? generated : colon) - method), method,
                           name);
}

bool gct_csharp_is_plumbing(const char *method)
{
    /* These start and resume async methods, and pass on their results. */
    static const char *const prefixes[] = {
        "System.Runtime.CompilerServices.Async",
        "System.Runtime.CompilerServices.TaskAwaiter",
        "System.Runtime.CompilerServices.ValueTaskAwaiter",
        "System.Runtime.CompilerServices.Configured",
        "System.Runtime.CompilerServices.YieldAwaitable",
        "System.Threading.ExecutionContext:Run",
        "System.Threading.Tasks.AwaitTaskContinuation",
        "System.Threading.Tasks.SynchronizationContextAwaitTaskContinuation",
        "System.Threading.Tasks.TaskSchedulerAwaitTaskContinuation",
        "System.Threading.Tasks.Task:Finish",
        "System.Threading.Tasks.Task:RunContinuations",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (gct_name_has_prefix(method, prefixes[i]))
            return true;
    if (gct_name_has_prefix(method, "System.Threading.Tasks.Task`1") &&
        strstr(method, ":TrySetResult "))
        return true;
    const char *colon = strstr(method, "/<") && *method != '(' ? end_of_part(method, ":") : "";
    return *colon == ':' && find_generated_class(method, colon) && !has_users_code(colon + 1);
}

bool gct_csharp_resumes_method(const char *method)
{
    return gct_name_has_prefix(method, "System.Runtime.CompilerServices.AsyncMethodBuilderCore/"
                                       "MoveNextRunner:InvokeMoveNext ");
}
