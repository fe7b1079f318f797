/* Tells a script from other arguments by asking the file system, since only the program knows its
 * own options. A password or a piece of code is not the name of a file. */
#include "record/program.h"

#include "base/words.h"
#include "event/schema.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool gct_has_script_suffix(const char *name)
{
    static const char *const suffixes[] = {"exe", "dll",  "scm", "ss",   "sls", "sps", "sld", "go",
                                           "nix", "lisp", "lsp", "cl",   "fas", "rkt", "el",  "lua",
                                           "js",  "mjs",  "py",  "rb",   "pl",  "php", "cr",  "ml",
                                           "n",   "hl",   "jar", "wasm", NULL};
    const char *dot = strrchr(name, '.');
    return dot && gct_find_word(suffixes, dot + 1, strlen(dot + 1)) >= 0;
}

/* The file is not opened: closing it again would drop any lock that the program has on it. */
static bool is_script(const char *argument)
{
    struct stat file;
    return stat(argument, &file) == 0 && S_ISREG(file.st_mode) &&
           (gct_has_script_suffix(argument) || file.st_mode & S_IXUSR);
}

void gct_name_program(const char *arguments, size_t length, char *name, size_t size)
{
    /* A program that sets its own title may put all its arguments into the first. */
    size_t program_length = is_script(arguments) ? strlen(arguments) : strcspn(arguments, " ");
    const char *end = arguments + length;
    const char *script = arguments + strlen(arguments) + 1;
    while (script < end && !is_script(script))
        script += strlen(script) + 1;
    (void)snprintf(name, size, "%.*s%s%s", (int)program_length, arguments, script < end ? " " : "",
                   script < end ? script : "");
}
