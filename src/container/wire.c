/* Builds a wire table, and converts it to and from the lines of a description. */
#include "container/wire.h"

#include "base/words.h"
#include "event/vocabulary.h"

#include <stdlib.h>
#include <string.h>

static const char *const origin_words[] = {"event", "custom", NULL};

static const char *declare_variant(struct gct_schema *schema, const struct gct_event_spec *variant)
{
    enum gct_kind kind = variant->variant_of;
    struct gct_schema whole;
    if (!gct_built_in_schema(kind, &whole))
        return "it is a variant of no built-in event";
    bool is_removable_name = whole.timing == GCT_TIMING_NAME && variant->timing == GCT_TIMING_PHASE;
    struct gct_event_spec spec = {whole.type.name,
                                  variant->fields,
                                  "",
                                  is_removable_name ? GCT_TIMING_PHASE : whole.timing,
                                  whole.level,
                                  kind};
    const char *problem = gct_schema_parse(&spec, schema);
    for (unsigned i = 0; !problem && i < schema->type.field_count; i++) {
        int index = gct_schema_find_field(&whole, schema->type.fields[i].name);
        if (index < 0 || whole.type.fields[index].type != schema->type.fields[i].type)
            problem = "the built-in event has no field of that name and type";
    }
    return problem;
}

static const char *declare_custom(struct gct_schema *schema, const struct gct_event_spec *spec)
{
    const char *problem = gct_schema_parse(spec, schema);
    for (size_t i = 0; !problem && gct_place_keys[i]; i++)
        if (gct_schema_find_field(schema, gct_place_keys[i]) >= 0)
            problem = "no field may be named entry, event, time_ns, tid, worker, late or hit";
    return problem;
}

const char *gct_wire_declare(struct gct_wire_table *table, unsigned number,
                             const struct gct_event_spec *spec)
{
    assert(number > 0 && number < GCT_WIRE_KINDS);
    struct gct_wire_kind *kind = &table->kinds[number];
    kind->custom = spec->variant_of == GCT_EV_NONE;
    kind->family = gct_family_of(spec->variant_of);
    return kind->custom ? declare_custom(&kind->schema, spec)
                        : declare_variant(&kind->schema, spec);
}

void gct_wire_add_built_ins(struct gct_wire_table *table)
{
    /* Each event is parsed with all its fields, and then cut down to those that the recorder takes.
     * The match rules on those fields are kept, since a reader that does not know the event needs
     * them. */
    for (unsigned kind = 1; kind < GCT_BUILT_IN_LIMIT; kind++) {
        struct gct_schema *schema = &table->kinds[kind].schema;
        if (!gct_built_in_schema(kind, schema))
            continue;
        table->kinds[kind].family = gct_family_of(kind);
        unsigned recorded = 0;
        for (const char *at = gct_built_in_recorded_fields(kind); *at; at++)
            recorded += *at == ':';
        schema->type.field_count = recorded;

        unsigned kept = 0;
        for (unsigned i = 0; i < schema->rule_count; i++)
            if (schema->rules[i].field < recorded && schema->rules[i].other < recorded)
                schema->rules[kept++] = schema->rules[i];
        schema->rule_count = kept;
    }
    struct gct_schema *with_family = &table->kinds[GCT_WIRE_LOST_FAMILY].schema;
    assert(!gct_built_in_recorded_fields(GCT_WIRE_LOST_FAMILY));
    gct_built_in_schema(GCT_EV_lost, with_family);

    assert(!gct_built_in_recorded_fields(GCT_WIRE_REMOVABLE_THREAD_NAME));
    gct_wire_declare(
        table, GCT_WIRE_REMOVABLE_THREAD_NAME,
        &(struct gct_event_spec){.variant_of = GCT_EV_thread_name,
                                 .fields = gct_built_in_recorded_fields(GCT_EV_thread_name),
                                 .timing = GCT_TIMING_PHASE});
    assert(!gct_built_in_recorded_fields(GCT_WIRE_SAMPLE_WITH_ROLE));
    gct_wire_declare(table, GCT_WIRE_SAMPLE_WITH_ROLE,
                     &(struct gct_event_spec){.variant_of = GCT_EV_cpu_sample,
                                              .fields = "addresses:list methods:list role:u64"});
    assert(!gct_built_in_recorded_fields(GCT_WIRE_MODULE_WITH_FINGERPRINT));
    gct_wire_declare(table, GCT_WIRE_MODULE_WITH_FINGERPRINT,
                     &(struct gct_event_spec){.variant_of = GCT_EV_native_module,
                                              .fields = "addr:addr size:u64 offset:u64 path:text "
                                                        "build_id:text fingerprint:u64"});
}

struct writer {
    char *text;
    size_t capacity;
    size_t length;
};

static void put(struct writer *writer, const char *before, const char *word)
{
    for (const char *at = before; *at; at++, writer->length++)
        if (writer->length < writer->capacity)
            writer->text[writer->length] = *at;
    for (const char *at = word; *at; at++, writer->length++)
        if (writer->length < writer->capacity)
            writer->text[writer->length] = *at;
}

static void describe_kind(struct writer *writer, unsigned number, const struct gct_wire_kind *kind)
{
    const struct gct_schema *schema = &kind->schema;
    const struct gct_field *fields = schema->type.fields;
    const char digits[] = {(char)('0' + number / 100), (char)('0' + number / 10 % 10),
                           (char)('0' + number % 10), '\0'};
    put(writer, "", origin_words[kind->custom]);
    put(writer, "\t", digits + strspn(digits, "0"));
    put(writer, "\t", schema->type.name);
    put(writer, "\t", gct_timing_words[schema->timing]);
    put(writer, "\t", gct_level_words[schema->level]);
    put(writer, "\t", "");
    for (unsigned i = 0; i < schema->type.field_count; i++) {
        put(writer, i ? " " : "", fields[i].name);
        put(writer, ":", gct_field_type_words[fields[i].type]);
    }
    put(writer, "\t", "");
    for (unsigned i = 0; i < schema->rule_count; i++) {
        const struct gct_rule *rule = &schema->rules[i];
        put(writer, i ? " " : "", gct_rule_words[rule->test]);
        put(writer, "(", fields[rule->field].name);
        if (rule->test != GCT_RULE_EQ)
            put(writer, ",", fields[rule->other].name);
        put(writer, ")", "");
    }
    put(writer, "\n", "");
}

size_t gct_wire_describe(const struct gct_wire_table *table, char *text, size_t capacity)
{
    struct writer writer = {.capacity = capacity};
    writer.text = text;
    for (unsigned number = 1; number < GCT_WIRE_KINDS; number++)
        if (gct_schema_exists(&table->kinds[number].schema))
            describe_kind(&writer, number, &table->kinds[number]);
    return writer.length;
}

static int find_word(const char *const *words, const char *word)
{
    return gct_find_word(words, word, strlen(word));
}

bool gct_wire_parse_line(struct gct_wire_table *table, char *line)
{
    enum { ORIGIN, NUMBER, NAME, TIMING, LEVEL, FIELDS, MATCH, COLUMNS };
    const char *columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        columns[i] = strsep(&line, "\t");
        if (!columns[i])
            return false;
    }
    char *end = NULL;
    unsigned long number = strtoul(columns[NUMBER], &end, 10);
    int origin = find_word(origin_words, columns[ORIGIN]);
    int timing = find_word(gct_timing_words, columns[TIMING]);
    int level = find_word(gct_level_words, columns[LEVEL]);
    if (*end || number == 0 || number >= GCT_WIRE_KINDS || origin < 0 || timing < 0 || level < 0 ||
        gct_schema_exists(&table->kinds[number].schema))
        return false;

    struct gct_event_spec spec = {columns[NAME],           columns[FIELDS],       columns[MATCH],
                                  (enum gct_timing)timing, (enum gct_level)level, GCT_EV_NONE};
    struct gct_wire_kind *kind = &table->kinds[number];
    kind->custom = origin;
    return !(kind->custom ? declare_custom(&kind->schema, &spec)
                          : gct_schema_parse(&spec, &kind->schema));
}
