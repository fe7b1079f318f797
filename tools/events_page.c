/* Prints docs/events.md from the event table. */
#include "event/vocabulary.h"

#include <stdio.h>
#include <string.h>

#define AS_FIELD(type, name) ", `" #name "` " #type
#define AS_EXTRA_FIELD(type, name) ", [`" #name "` " #type "]"
#define AS_ROW(id, name, family, timing, level, match, fields, meaning)                     \
    {#name,     id,     GCT_FAMILY_##family, GCT_TIMING_##timing, GCT_LEVEL_##level, match, \
     "" fields, meaning},

static const struct row {
    const char *name;
    unsigned id;
    enum gct_family family;
    enum gct_timing timing;
    enum gct_level level;
    const char *match;
    const char *fields; /* every field is preceded by ", " */
    const char *meaning;
} rows[] = {GCT_EVENTS(AS_ROW, AS_FIELD, AS_EXTRA_FIELD, )};

#define AS_TITLE(number, name, word, members) [number] = (members),
static const char *const titles[GCT_FAMILY_LIMIT] = {GCT_FAMILIES(AS_TITLE)};

static const char introduction[] =
    "<!-- Made from include/gctrail/event_table.h by the build target update_events_page. -->\n"
    "# Events\n"
    "\n"
    "A collector records the event NAME with `gct_emit_NAME(fields...)`, and a reader finds its\n"
    "fields in `event->as.NAME`. Every event also has an entry, a time, a thread and a worker.\n"
    "\n"
    "A field in brackets is one that only some sources supply: `gct_emit_NAME` does not take it,\n"
    "and `GCT_HAS` says whether an event has it. [format.md](format.md#description) defines the\n"
    "field types. Generation 0 is the youngest. Where Mono's SGen has an event of the same\n"
    "meaning, its names are kept. Ids are never reused.\n"
    "\n"
    "## Levels\n"
    "\n"
    "| Level | Recorded at |\n"
    "|---|---|\n"
    "| gc | Every level |\n"
    "| sampled | `sampled` and `objects` |\n"
    "| objects | `objects` only. Defining `GCT_NO_OBJECT_EVENTS` compiles these events out |\n"
    "\n"
    "## Timings\n"
    "\n"
    "| Timing | Time and order |\n"
    "|---|---|\n"
    "| plain | No clock is read: the time is good to a millisecond |\n"
    "| timed | Carries its own time |\n"
    "| phase | The same, and is ordered exactly against every other event |\n"
    "| name | Like a phase event, and outlives a size limit and a fork |\n"
    "\n"
    "## Match rules\n"
    "\n"
    "A search for the address X finds an event if one of its rules holds. A search for a vtable\n"
    "tests every field of the type `vtable`.\n"
    "\n"
    "| Rule | Holds if | If the second field is absent |\n"
    "|---|---|---|\n"
    "| `eq(f)` | X = f | |\n"
    "| `in(f,n)` | f ≤ X < f + n; or X = f, if n is 0 or negative | X = f |\n"
    "| `span(f,g)` | f ≤ X < g | X = f |\n"
    "| `at(f,n)` | X = f + n | Never |\n";

static void print_families(void)
{
    fputs("\n## Families\n\n"
          "Every event belongs to one family, and dropped events are counted by family.\n\n"
          "| Number | Family | Events |\n|---|---|---|\n",
          stdout);
    for (unsigned family = 1; family < GCT_FAMILY_LIMIT; family++)
        printf("| %u | `%s` | %s |\n", family, gct_family_word(family), titles[family]);
}

static void print_events(enum gct_family family)
{
    printf("\n## %s\n\n| Id | Event | Fields | Meaning | Level | Timing | Match |\n"
           "|---|---|---|---|---|---|---|\n",
           titles[family]);
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        const char *quote = *row->match ? "`" : "";
        if (row->family == family)
            printf("| %u | `%s` | %s | %s | %s | %s | %s%s%s |\n", row->id, row->name,
                   row->fields + strspn(row->fields, ", "), row->meaning,
                   gct_level_words[row->level], gct_timing_words[row->timing], quote, row->match,
                   quote);
    }
}

int main(void)
{
    fputs(introduction, stdout);
    print_families();
    for (unsigned family = 1; family < GCT_FAMILY_LIMIT; family++)
        if (family != GCT_FAMILY_CUSTOM)
            print_events(family);
    return fflush(stdout) != 0 || ferror(stdout);
}
