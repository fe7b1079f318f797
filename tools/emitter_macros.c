/* Prints include/gctrail/record_macros.h from the event table. */
#include <gctrail/event.h>
#include <stdio.h>
#include <string.h>

/* A pattern has a letter for each field: A for an address or a type, and V for any other value. */
#define LETTER_addr "A"
#define LETTER_vtable "A"
#define LETTER_u64 "V"
#define LETTER_i64 "V"
#define LETTER_flag "V"
#define LETTER_f64 "V"
#define LETTER_text "V"
#define LETTER_list "V"
#define AS_LETTER(type, name) LETTER_##type
#define AS_ROW(id, name, family, timing, level, match, fields, meaning) \
    {#name, GCT_LEVEL_##level, "" fields},

static const struct row {
    const char *name;
    enum gct_level level;
    const char *pattern;
} rows[] = {GCT_EVENTS(AS_ROW, AS_LETTER, GCT_SKIP_FIELD, )};

#define ROW_COUNT (sizeof rows / sizeof rows[0])

static const char preamble[] =
    "/* Wraps the emitters in macros. They let an address or a type be an integer as well as a\n"
    " * pointer, and they leave the per-object events out if GCT_NO_OBJECT_EVENTS is defined. "
    "Include\n"
    " * <gctrail/record.h>, and not this header.\n"
    " *\n"
    " * A macro cannot define macros, so tools/emitter_macros.c writes this file from the event "
    "table. */\n"
    "#ifndef GCTRAIL_RECORD_MACROS_H\n"
    "#define GCTRAIL_RECORD_MACROS_H\n"
    "\n"
    "/* clang-format off */\n";

/* Returns how many of the row's fields there are up to its last address. */
static int cast_length(const struct row *row)
{
    const char *last = strrchr(row->pattern, 'A');
    return last ? (int)(last - row->pattern) + 1 : 0;
}

static bool is_first_with_its_pattern(const struct row *row)
{
    for (const struct row *earlier = rows; earlier < row; earlier++)
        if (strcmp(earlier->pattern, row->pattern) == 0)
            return false;
    return true;
}

/* The arguments after the last address are passed on as they are, commas and all. */
static void print_cast(const struct row *row)
{
    int length = cast_length(row);
    bool has_rest = row->pattern[length] != '\0';
    printf("#define GCT_CAST_%s(", row->pattern);
    for (int i = 0; i < length; i++)
        printf("%s%c", i > 0 ? ", " : "", 'a' + i);
    printf("%s) ", has_rest ? ", ..." : "");
    for (int i = 0; i < length; i++)
        printf(row->pattern[i] == 'A' ? "%sGCT_ADDRESS(%c)" : "%s%c", i > 0 ? ", " : "", 'a' + i);
    printf("%s\n", has_rest ? ", __VA_ARGS__" : "");
}

static void print_wrapper(const char *prefix, const struct row *row)
{
    bool is_per_object = row->level == GCT_LEVEL_OBJECTS;
    if (!is_per_object && cast_length(row) == 0)
        return;
    printf("#define gct_%s_%s(...) %sgct_%s_%s(", prefix, row->name,
           is_per_object ? "GCT_PER_OBJECT(" : "", prefix, row->name);
    if (cast_length(row) > 0)
        printf("GCT_CAST(%s, __VA_ARGS__)", row->pattern);
    else
        printf("__VA_ARGS__");
    printf("%s\n", is_per_object ? "))" : ")");
}

int main(void)
{
    static const char *const prefixes[] = {"emit", "signal"};
    printf("%s", preamble);
    for (const struct row *row = rows; row < rows + ROW_COUNT; row++)
        if (cast_length(row) > 0 && is_first_with_its_pattern(row))
            print_cast(row);
    for (size_t i = 0; i < sizeof prefixes / sizeof prefixes[0]; i++) {
        printf("\n");
        for (const struct row *row = rows; row < rows + ROW_COUNT; row++)
            print_wrapper(prefixes[i], row);
    }
    printf("/* clang-format on */\n\n#endif\n");
    return 0;
}
