/* Parses the fields and match rules of a struct gct_event_spec. */
#include "event/schema.h"

#include "base/words.h"

#include <string.h>

/* The key for the thread is "tid", because several events have a field "thread", which holds the
 * runtime's handle for a thread. */
const char *const gct_place_keys[] = {"entry",  "event", "time_ns", "tid",
                                      "worker", "late",  "hit",     NULL};
const char *const gct_field_type_words[] = {"addr", "vtable", "u64",  "i64", "flag",
                                            "f64",  "text",   "list", NULL};
const char *const gct_timing_words[] = {"plain", "timed", "phase", "name", NULL};
const char *const gct_level_words[] = {"default", "gc", "sampled", "objects", NULL};
const char *const gct_rule_words[] = {"eq", "in", "span", "at", NULL};

int gct_schema_find_field(const struct gct_schema *schema, const char *name)
{
    for (unsigned index = 0; index < schema->type.field_count; index++)
        if (strcmp(schema->type.fields[index].name, name) == 0)
            return (int)index;
    return -1;
}

/* Copies the name at *text and steps over it. */
static bool take_name(const char **text, char name[GCT_NAME_SIZE])
{
    size_t length = strspn(*text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length >= GCT_NAME_SIZE)
        return false;
    memcpy(name, *text, length);
    name[length] = '\0';
    *text += length;
    return true;
}

static bool take_char(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static int take_word(const char **text, const char *const *words)
{
    char word[GCT_NAME_SIZE];
    return take_name(text, word) ? gct_find_word(words, word, strlen(word)) : -1;
}

static bool more_words(const char **text)
{
    *text += strspn(*text, " ");
    return **text != '\0';
}

static const char *parse_fields(const char *text, struct gct_schema *schema)
{
    while (more_words(&text)) {
        if (schema->type.field_count == GCT_MAX_FIELDS)
            return "it has more than 8 fields";
        struct gct_field field = {0};
        if (!take_name(&text, field.name) || !take_char(&text, ':'))
            return "a field is not of the form name:type";
        int type = take_word(&text, gct_field_type_words);
        if (type < 0)
            return "a field's type is not addr, vtable, u64, i64, flag, f64, text or list";
        if (gct_schema_find_field(schema, field.name) >= 0)
            return "two fields have the same name";
        field.type = (enum gct_field_type)type;
        schema->has_data |= gct_field_is_variable(field.type);
        schema->type.fields[schema->type.field_count++] = field;
    }
    return NULL;
}

static bool take_number_field(const char **text, const struct gct_schema *schema, uint8_t *field)
{
    char name[GCT_NAME_SIZE];
    int index = take_name(text, name) ? gct_schema_find_field(schema, name) : -1;
    *field = (uint8_t)index;
    return index >= 0 && !gct_field_is_variable(schema->type.fields[index].type);
}

static const char *parse_rules(const char *text, struct gct_schema *schema)
{
    while (more_words(&text)) {
        if (schema->rule_count == GCT_MAX_RULES)
            return "it has more than 8 match rules";
        struct gct_rule rule = {0};
        int test = take_word(&text, gct_rule_words);
        if (test < 0 || !take_char(&text, '(') || !take_number_field(&text, schema, &rule.field) ||
            (test != GCT_RULE_EQ &&
             (!take_char(&text, ',') || !take_number_field(&text, schema, &rule.other))) ||
            !take_char(&text, ')'))
            return "a match rule is not eq(f), in(f,n), span(f,g) or at(f,n) on its number fields";
        rule.test = (enum gct_rule_test)test;
        schema->rules[schema->rule_count++] = rule;
    }
    return NULL;
}

static void match_each_address(struct gct_schema *schema)
{
    for (unsigned index = 0; index < schema->type.field_count; index++)
        if (schema->type.fields[index].type == GCT_FIELD_ADDR)
            schema->rules[schema->rule_count++] = (struct gct_rule){GCT_RULE_EQ, (uint8_t)index, 0};
}

const char *gct_schema_parse(const struct gct_event_spec *spec, struct gct_schema *schema)
{
    *schema = (struct gct_schema){
        .timing = spec->timing,
        .level = spec->level == GCT_LEVEL_DEFAULT ? GCT_LEVEL_GC : spec->level,
    };
    const char *name = spec->name;
    if (!name || !take_name(&name, schema->type.name) || *name)
        return "its name is not 1 to 31 characters of a-z, 0-9 and _";
    if ((unsigned)spec->timing > GCT_TIMING_NAME || (unsigned)spec->level > GCT_LEVEL_OBJECTS)
        return "its timing or level is out of range";
    const char *problem = parse_fields(spec->fields ? spec->fields : "", schema);
    if (problem)
        return problem;
    if (spec->match)
        return parse_rules(spec->match, schema);
    match_each_address(schema);
    return NULL;
}
