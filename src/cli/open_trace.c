#include "cli/open_trace.h"

#include "cli/command.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define MAX_DAMAGE_LINES 10

static const char *shown_path(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static char *describe(const struct gct_error *error)
{
    return g_strconcat(gct_cause_text(error->cause), error->os_errno ? ": " : NULL,
                       strerror(error->os_errno), NULL);
}

gct_reader *gct_open_trace(const char *path)
{
    if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO)) {
        gct_tell("standard input is a terminal, not a trace");
        return NULL;
    }
    struct gct_error error;
    gct_reader *reader = gct_reader_open(path, &error);
    if (reader)
        return reader;
    g_autofree char *cause = describe(&error);
    if (error.offset > 0)
        gct_tell("%s: %s, at offset %" PRIu64, shown_path(path), cause, error.offset);
    else
        gct_tell("%s: %s", shown_path(path), cause);
    return NULL;
}

int gct_report_damage(const gct_reader *reader, const char *path, int status)
{
    size_t count = gct_reader_damage_count(reader);
    for (size_t i = 0; i < MIN(count, MAX_DAMAGE_LINES); i++) {
        const struct gct_error *damage = gct_reader_damage(reader, i);
        g_autofree char *cause = describe(damage);
        gct_tell("%s: damaged at offset %" PRIu64 ": %s", shown_path(path), damage->offset, cause);
    }
    if (count > MAX_DAMAGE_LINES)
        gct_tell("%s: damaged in %s%zu more places", shown_path(path),
                 count == GCT_MAX_DAMAGE ? "at least " : "", count - MAX_DAMAGE_LINES);
    if (count > 0)
        gct_tell("the results cover what was readable");
    return count > 0 ? GCT_EXIT_DAMAGED : status;
}
