/* Builds the recorder's notes, and prints a message itself where `record` cannot. */
#include "record/notify.h"

#include "record/os.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void gct_notify_value(const char *key, char value[GCT_NOTIFY_VALUE_BYTES])
{
    int saved = errno;
    struct stat errors = {0};
    fstat(STDERR_FILENO, &errors);
    (void)snprintf(value, GCT_NOTIFY_VALUE_BYTES, "%.*s:%llx:%llx", (int)GCT_NOTIFY_KEY_DIGITS, key,
                   (unsigned long long)errors.st_dev, (unsigned long long)errors.st_ino);
    errno = saved;
}

static bool shares_standard_error_with_record(void)
{
    const char *inherited = secure_getenv(GCT_NOTIFY_VARIABLE);
    if (!inherited)
        return false;
    char own[GCT_NOTIFY_VALUE_BYTES];
    gct_notify_value(inherited, own);
    return strcmp(own, inherited) == 0;
}

void gct_notify_new_trace(uint64_t trace_id)
{
    gct_send_note(&(struct gct_note){.kind = GCT_NOTE_NEW_TRACE, .trace_id = trace_id});
}

__attribute__((format(printf, 2, 0))) static void tell(enum gct_note_kind kind, const char *format,
                                                       va_list arguments)
{
    struct gct_note note = {.kind = kind};
    (void)vsnprintf(note.text, sizeof note.text, format, arguments);
    if (!gct_send_note(&note) || !shares_standard_error_with_record())
        gct_say("%s", note.text);
}

void gct_tell_user(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(GCT_NOTE_MESSAGE, format, arguments);
    va_end(arguments);
}

void gct_tell_why_not_recording(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(GCT_NOTE_GAVE_UP, format, arguments);
    va_end(arguments);
}
