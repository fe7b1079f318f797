/* Expands the event table into arrays that are indexed by kind. */
#include "event/vocabulary.h"

#include <string.h>

#define AS_WORD(type, name) #name ":" #type " "

#define AS_SPEC(id, event, family, timing_word, level_word, rules, words, meaning) \
    [id] = {.name = #event,                                                        \
            .fields = "" words,                                                    \
            .match = (rules),                                                      \
            .timing = GCT_TIMING_##timing_word,                                    \
            .level = GCT_LEVEL_##level_word},
static const struct gct_event_spec specs[GCT_BUILT_IN_LIMIT] = {
    GCT_EVENTS(AS_SPEC, AS_WORD, AS_WORD, )};

#define AS_WORDS(id, event, family, timing, level, rules, words, meaning) [id] = "" words,
static const char *const recorded_fields[GCT_BUILT_IN_LIMIT] = {
    GCT_EVENTS(AS_WORDS, AS_WORD, GCT_SKIP_FIELD, )};

#define AS_FAMILY(id, event, family, timing, level, rules, words, meaning) \
    [id] = GCT_FAMILY_##family,
static const uint8_t families[GCT_BUILT_IN_LIMIT] = {
    GCT_EVENTS(AS_FAMILY, GCT_SKIP_FIELD, GCT_SKIP_FIELD, )};

enum gct_family gct_family_of(unsigned kind)
{
    return kind < GCT_BUILT_IN_LIMIT && families[kind] ? families[kind] : GCT_FAMILY_CUSTOM;
}

const char *gct_family_word(enum gct_family family)
{
#define AS_FAMILY_WORD(number, name, word, members) [number] = (word),
    static const char *const words[GCT_FAMILY_LIMIT] = {"unknown", GCT_FAMILIES(AS_FAMILY_WORD)};
    return words[family];
}

bool gct_built_in_schema(unsigned kind, struct gct_schema *schema)
{
    return kind < GCT_BUILT_IN_LIMIT && specs[kind].name && !gct_schema_parse(&specs[kind], schema);
}

const char *gct_built_in_recorded_fields(unsigned kind)
{
    return kind < GCT_BUILT_IN_LIMIT ? recorded_fields[kind] : NULL;
}

enum gct_kind gct_built_in_kind(const char *name)
{
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++)
        if (specs[kind].name && strcmp(specs[kind].name, name) == 0)
            return (enum gct_kind)kind;
    return GCT_EV_NONE;
}
