/* Decides whether to use colour, and draws the progress line. */
#include "cli/terminal.h"

#include <glib.h>
#include <pthread.h>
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

static bool is_shown;

/* Returns whether to draw the line now. The caller returns the cursor to the start of the line, so
 * that any output overwrites the progress. */
static bool is_due(bool has_ended)
{
    static gint64 due_us;
    gint64 now_us = g_get_monotonic_time();
    if (due_us == 0)
        due_us = now_us + UPDATE_US;
    if (has_ended && is_shown) {
        fputs(ERASE_LINE, stderr);
        is_shown = false;
    }
    if (has_ended || now_us < due_us)
        return false;
    due_us = now_us + UPDATE_US;
    is_shown = is_terminal(STDERR_FILENO);
    return is_shown;
}

void gct_show_progress(double fraction)
{
    if (is_due(fraction >= 1))
        fprintf(stderr, ERASE_LINE "reading %d%%\r", (int)(fraction * 100));
}

static pthread_mutex_t count_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t traces_done;
static size_t trace_count;

static void draw_trace_count(void)
{
    if (is_due(traces_done == trace_count))
        fprintf(stderr, ERASE_LINE "read %zu of %zu traces\r", traces_done, trace_count);
}

void gct_show_trace_count(size_t done, size_t count)
{
    pthread_mutex_lock(&count_lock);
    traces_done = done;
    trace_count = count;
    draw_trace_count();
    pthread_mutex_unlock(&count_lock);
}

void gct_renew_trace_count(double fraction)
{
    (void)fraction;
    if (pthread_mutex_trylock(&count_lock) != 0)
        return;
    draw_trace_count();
    pthread_mutex_unlock(&count_lock);
}
