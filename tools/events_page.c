/* Prints docs/events.md from the event table. */
#include "event/vocabulary.h"

#include <stdio.h>
#include <string.h>

#define AS_FIELD(type, name) ", `" #name "` " #type
#define AS_EXTRA_FIELD(type, name) ", [`" #name "` " #type "]"
#define AS_ROW(id, name, timing, level, match, fields, meaning) \
    {id, #name, GCT_TIMING_##timing, GCT_LEVEL_##level, match, "" fields, meaning},

static const struct row {
    unsigned id;
    const char *name;
    enum gct_timing timing;
    enum gct_level level;
    const char *match;
    const char *fields; /* each with ", " before it */
    const char *meaning;
} rows[] = {GCT_EVENTS(AS_ROW, AS_FIELD, AS_EXTRA_FIELD, )};

/* Each runs up to the next one's first event. */
static const struct section {
    enum gct_kind first;
    const char *title;
} sections[] = {
    {GCT_EV_world_stopping, "Pauses and collections"},
    {GCT_EV_alloc, "Births, moves and deaths"},
    {GCT_EV_pin_stage, "Tracing"},
    {GCT_EV_wbarrier, "Barriers and remembered sets"},
    {GCT_EV_dislink_add, "Weak references, handles and finalizers"},
    {GCT_EV_root_register, "Roots and snapshots"},
    {GCT_EV_thread_register, "Threads"},
    {GCT_EV_type_name, "Names and declarations"},
    {GCT_EV_class_load, "Code and metadata"},
    {GCT_EV_method_enter, "What the program does"},
    {GCT_EV_lost, "The recording itself"},
    {GCT_EV_field_name, "What explains a snapshot"},
    {GCT_EV_native_frame, "Native code and data"},
};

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

static void print_heading(unsigned id)
{
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        if (sections[i].first == id)
            printf("\n## %s\n\n| Id | Event | Fields | Meaning | Level | Timing | Match |\n"
                   "|---|---|---|---|---|---|---|\n",
                   sections[i].title);
}

int main(void)
{
    fputs(introduction, stdout);
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        const char *quote = *row->match ? "`" : "";
        print_heading(row->id);
        printf("| %u | `%s` | %s | %s | %s | %s | %s%s%s |\n", row->id, row->name,
               row->fields + strspn(row->fields, ", "), row->meaning, gct_level_words[row->level],
               gct_timing_words[row->timing], quote, row->match, quote);
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
