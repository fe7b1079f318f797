/* Copies the facts about a recording out of its trace, and words them. */
#include "report/recording_facts.h"

#include "read/mlpd/mlpd.h"
#include "read/sgen/variant.h"
#include "report/missing_names.h"
#include "report/process_cells.h"

#include <string.h>

enum fact {
    FORMAT,
    VERSION,
    DIALECT,
    LAYOUT,
    FITTING,
    COMMAND,
    RUNTIME,
    LANGUAGE,
    PROFILER_OPTIONS,
    HOST,
    PID,
    FORKED_FROM,
    ENDING, /* the start and the duration are shown before this */
    IS_COPY,
    LEVEL,
    STACKS,
    ORDER,
    ON_FULL,
    LIMIT,
    FACTS
};

static const struct {
    struct gct_column column;
    const char *property; /* NULL if the fact comes from elsewhere */
    enum gct_cell_type type;
} forms[FACTS] = {
    [FORMAT] = {{"format", "Format"}, NULL, GCT_CELL_TEXT},
    [VERSION] = {{"version", "Format version"}, NULL, GCT_CELL_ID},
    [DIALECT] = {{"dialect", "SGen dialect"}, GCT_SGEN_DIALECT_KEY, GCT_CELL_TEXT},
    [LAYOUT] = {{"layout", "SGen layout"}, GCT_SGEN_LAYOUT_KEY, GCT_CELL_TEXT},
    [FITTING] = {{"fitting_dialects", "Dialects that fit"}, GCT_SGEN_FITTING_KEY, GCT_CELL_TEXT},
    [COMMAND] = {{"command", "Command"}, "command", GCT_CELL_TEXT},
    [RUNTIME] = {{"runtime", "Runtime"}, "runtime", GCT_CELL_TEXT},
    [LANGUAGE] = {{"language", "Language"}, NULL, GCT_CELL_TEXT},
    [PROFILER_OPTIONS] = {{"profiler_options", "Profiler options"},
                          GCT_MLPD_OPTIONS_KEY,
                          GCT_CELL_TEXT},
    [HOST] = {{"host", "Host"}, "host", GCT_CELL_TEXT},
    [PID] = {{"pid", "Process"}, "pid", GCT_CELL_ID},
    [FORKED_FROM] = {{"forked_from", "Forked from"}, "forked_from", GCT_CELL_ID},
    [ENDING] = {{"ending", "Ending"}, NULL, GCT_CELL_TEXT},
    [IS_COPY] = {{"copied_while_running", "Copied while running"}, NULL, GCT_CELL_BOOL},
    [LEVEL] = {{"level", "Level"}, "level", GCT_CELL_TEXT},
    [STACKS] = {{"stacks", NULL}, "stacks", GCT_CELL_TEXT},
    [ORDER] = {{"order", "Order"}, "order", GCT_CELL_TEXT},
    [ON_FULL] = {{"on_full", NULL}, "on_full", GCT_CELL_TEXT},
    [LIMIT] = {{"limit", "Size limit"}, "limit", GCT_CELL_BYTES}};

struct gct_recording_facts {
    char *texts[FACTS];
    uint64_t started_unix_ns;
};

gct_recording_facts *gct_recording_facts_of(const struct gct_context *context)
{
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    gct_recording_facts *facts = g_new0(gct_recording_facts, 1);
    for (enum fact fact = 0; fact < FACTS; fact++)
        if (forms[fact].property)
            facts->texts[fact] = g_strdup(gct_text_property(context->reader, forms[fact].property));
    facts->texts[FORMAT] = g_strdup(info->format);
    facts->texts[VERSION] = g_strdup_printf("%u", info->version);
    facts->texts[LANGUAGE] = gct_language_text(context);
    facts->texts[ENDING] = g_strdup(gct_ending_word(info->ending));
    bool is_copy = info->ending == GCT_ENDING_SAVED || info->ending == GCT_ENDING_COPIED;
    facts->texts[IS_COPY] = g_strdup(is_copy ? "1" : "0");
    facts->started_unix_ns = gct_number_property(context->reader, "started_unix_ns");
    return facts;
}

void gct_recording_facts_free(gct_recording_facts *facts)
{
    for (enum fact fact = 0; fact < FACTS; fact++)
        g_free(facts->texts[fact]);
    g_free(facts);
}

void gct_keep_common_facts(gct_recording_facts *facts, const gct_recording_facts *other)
{
    for (enum fact fact = 0; fact < FACTS; fact++)
        if (g_strcmp0(facts->texts[fact], other->texts[fact]) != 0)
            g_clear_pointer(&facts->texts[fact], g_free);
    if (facts->started_unix_ns == 0 ||
        (other->started_unix_ns > 0 && other->started_unix_ns < facts->started_unix_ns))
        facts->started_unix_ns = other->started_unix_ns;
}

/* A number that is 0 means "none", and gives an empty cell. */
static struct gct_cell cell_of(const char *text, enum gct_cell_type type)
{
    if (!text || type == GCT_CELL_TEXT)
        return gct_text_cell(text);
    uint64_t number = g_ascii_strtoull(text, NULL, 10);
    return number || type == GCT_CELL_BOOL ? (struct gct_cell){type, {.u = number}} : GCT_NO_CELL;
}

static void add_facts(const gct_recording_facts *facts, enum fact first, enum fact end,
                      struct gct_result *result)
{
    for (enum fact fact = first; fact < end; fact++) {
        const char *text = facts->texts[fact];
        struct gct_cell cell = cell_of(text, forms[fact].type);
        bool is_shown = fact == FITTING ? text && strchr(text, ' ') : cell.value.u != 0;
        gct_result_add_fact(result, forms[fact].column.key,
                            is_shown ? forms[fact].column.label : NULL, cell);
    }
}

void gct_add_recording_facts(const gct_recording_facts *facts, struct gct_cell duration,
                             struct gct_result *result)
{
    add_facts(facts, FORMAT, ENDING, result);
    g_autofree char *date = gct_word_date(facts->started_unix_ns);
    gct_result_add_fact(result, "started", "Started", gct_text_cell(date));
    gct_result_add_fact(result, "duration_ns", "Duration", duration);
    add_facts(facts, ENDING, FACTS, result);
}
