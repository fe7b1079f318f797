/* Builds names without snprintf; see names.h. */
#include "names.h"

#include <string.h>

bool gct_language_append_part(char *name, size_t capacity, const char *text, size_t length)
{
    size_t used = strlen(name);
    size_t room = capacity - 1 - used;
    size_t copied = length < room ? length : room;
    memcpy(name + used, text, copied);
    name[used + copied] = '\0';
    return copied == length;
}

bool gct_language_append(char *name, size_t capacity, const char *text)
{
    return gct_language_append_part(name, capacity, text, strlen(text));
}

bool gct_language_append_number(char *name, size_t capacity, unsigned number)
{
    char digits[16] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    return gct_language_append(name, capacity, first);
}

void gct_language_append_frame(char *name, size_t capacity, const struct gct_language_frame *frame)
{
    const char *unnamed = *frame->file ? "[anonymous]" : "[unknown code]";
    gct_language_append(name, capacity, *frame->function ? frame->function : unnamed);
    if (!*frame->file || frame->line == 0)
        return;
    gct_language_append(name, capacity, " at ");
    gct_language_append(name, capacity, basename(frame->file));
    gct_language_append(name, capacity, ":");
    gct_language_append_number(name, capacity, frame->line);
}
