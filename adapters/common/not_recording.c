/* Sends the reason for not recording to `gctrail record`; see not_recording.h. */
#include "not_recording.h"

#include "control/note.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void gct_report_not_recording(const char *format, ...)
{
    struct gct_note note = {.kind = GCT_NOTE_GAVE_UP, .text = "not recording: "};
    size_t length = strlen(note.text);
    va_list arguments;
    va_start(arguments, format);
    /* Clang-tidy 14 overlooks va_start in the second of the two builds of this file. */
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    (void)vsnprintf(note.text + length, sizeof note.text - length, format, arguments);
    va_end(arguments);
    if (!gct_send_note(&note))
        dprintf(STDERR_FILENO, "gctrail: %s\n", note.text);
}
