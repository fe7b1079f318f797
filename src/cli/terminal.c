/* Decides whether to use colour, and draws the progress line. */
#include "cli/terminal.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#define UPDATE_US 300000
#define ERASE_LINE "\033[K"

static bool is_terminal(int fd)
{
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool gct_output_takes_colour(void)
{
    const char *refusal = g_getenv("NO_COLOR");
    return is_terminal(STDOUT_FILENO) && !(refusal && *refusal);
}

void gct_show_progress(double fraction)
{
    static gint64 due_us;
    static bool shown;
    gint64 now_us = g_get_monotonic_time();
    if (due_us == 0)
        due_us = now_us + UPDATE_US;
    if (fraction >= 1 && shown) {
        fputs(ERASE_LINE, stderr);
        shown = false;
    } else if (fraction < 1 && now_us >= due_us) {
        due_us = now_us + UPDATE_US;
        shown = is_terminal(STDERR_FILENO);
        /* The cursor returns to the start of the line, so that any output overwrites the progress.
         */
        if (shown)
            fprintf(stderr, ERASE_LINE "reading %d%%\r", (int)(fraction * 100));
    }
}
