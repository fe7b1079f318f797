/* Lists the columns of each exported table, and copies a command's cells into them. */
#include "output/export/tables.h"

#include "base/units.h"
#include "output/present.h"
#include "trace/times.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* Where a column's cells come from. */
enum origin {
    ROW,  /* the command's column with the same key; null if this grouping has none */
    FACT, /* the fact of the command's summary with the same key */
    TRACE_VERDICT,
    DEPLOYMENT,
    HOST,
    PID,
    COMMAND,
    TRACE_ID,
    UNIX_NS,
    UTC_TIME,
    START_NS,
    SPAN_NS,
    GROUPED_BY,
    BY_RECORDER,
    CPU_NS,
    COMPLETE,
    HAS_GAPS,
    ORIGINS
};

struct column {
    const char *key;
    enum origin origin;
};

/* docs/reference/exports.md and examples/spark/schemas.py give these columns with their types. */
/* clang-format off */
#define PROCESS_COLUMNS \
    {"deployment", DEPLOYMENT}, {"host", HOST}, {"pid", PID}, {"command", COMMAND}, \
    {"trace_id", TRACE_ID}, {"unix_ns", UNIX_NS}, {"utc_time", UTC_TIME}
#define STRETCH_COLUMNS PROCESS_COLUMNS, {"start_ns", START_NS}, {"span_ns", SPAN_NS}
#define SITE_COLUMNS {"site", ROW}, {"file", ROW}, {"line", ROW}, {"stack", ROW}, {"callers", ROW}
#define THREAD_COLUMNS {"thread", ROW}, {"thread_name", ROW}
#define LIFETIME_COLUMNS(name) \
    {name "_lifetime_bytes", ROW}, {name "_lifetime_collections", ROW}, \
    {name "_lifetime_ns", ROW}, {name "_is_lower_bound", ROW}
#define LAST_COLUMNS {"complete", COMPLETE}, {"has_gaps", HAS_GAPS}, {NULL, ROW}

static const struct column pause_columns[] = {
    PROCESS_COLUMNS, {"start_ns", ROW}, {"entry", ROW}, {"duration_ns", ROW}, {"program_ns", ROW},
    {"by_recorder", BY_RECORDER}, {"stop_ns", ROW}, {"recorder_wait_ns", ROW}, {"snapshot_ns", ROW},
    {"late_reclaim_ns", ROW}, {"generation", ROW}, {"work", ROW}, {"cause", ROW},
    {"site", ROW}, {"file", ROW}, {"line", ROW}, {"stack", ROW}, {"phases", ROW},
    {"heap_before_bytes", ROW}, {"heap_before_is_estimated", ROW},
    {"heap_after_bytes", ROW}, {"heap_after_is_estimated", ROW},
    {"survived_bytes", ROW}, {"survived_is_estimated", ROW}, {"survived_error_bytes", ROW},
    {"slowest_thread", ROW}, {"slowest_thread_id", ROW}, LAST_COLUMNS};

static const struct column allocation_columns[] = {
    STRETCH_COLUMNS, {"grouped_by", GROUPED_BY}, {"type", ROW}, SITE_COLUMNS, THREAD_COLUMNS,
    {"bytes", ROW}, {"count", ROW}, {"share", ROW}, {"estimated", FACT}, LAST_COLUMNS};

static const struct column cpu_columns[] = {
    STRETCH_COLUMNS, {"grouped_by", GROUPED_BY}, {"method", ROW}, SITE_COLUMNS, THREAD_COLUMNS,
    {"cpu_ns", CPU_NS}, {"samples", ROW}, {"share", ROW}, {"collector_samples", ROW},
    {"jit_samples", ROW}, {"total_samples", ROW}, {"total_share", ROW}, LAST_COLUMNS};

static const struct column survivor_columns[] = {
    STRETCH_COLUMNS, {"grouped_by", GROUPED_BY}, {"type", ROW}, SITE_COLUMNS,
    {"allocated_bytes", ROW}, {"allocated_error_bytes", ROW},
    {"survived_bytes", ROW}, {"survived_error_bytes", ROW}, {"survival_rate", ROW},
    {"promoted_bytes", ROW}, {"promoted_error_bytes", ROW},
    {"live_bytes", ROW}, {"live_error_bytes", ROW},
    {"undecided_bytes", ROW}, {"unproven_bytes", ROW},
    LIFETIME_COLUMNS("median"), LIFETIME_COLUMNS("p90"), {"estimated", FACT}, LAST_COLUMNS};

static const struct column leak_columns[] = {
    STRETCH_COLUMNS, {"trace_verdict", TRACE_VERDICT}, {"rank", ROW}, {"verdict", ROW},
    {"evidence", ROW}, {"type", ROW}, SITE_COLUMNS, {"bytes", ROW}, {"growth", ROW},
    {"bytes_per_second", ROW}, {"count", ROW}, {"count_growth", ROW}, {"median_age_ns", ROW},
    {"ages", ROW}, {"sizes", ROW}, {"retained", ROW}, {"doubtful_bytes", ROW}, {"root", ROW},
    {"root_kind", ROW}, {"path", ROW}, {"route", ROW}, {"holders", ROW}, {"estimated", ROW},
    LAST_COLUMNS};

static const struct column trace_columns[] = {
    STRETCH_COLUMNS, {"trace", ROW}, {"format", ROW}, {"runtime", ROW}, {"pauses", ROW},
    {"program_pauses", ROW}, {"program_total_ns", ROW}, {"allocated_bytes", ROW},
    {"estimated", ROW}, {"has_sites", ROW}, {"samples", ROW}, {"cpu_ns", ROW}, {"verdict", ROW},
    {"reason", ROW}, {"leaks", ROW}, {"lost", FACT}, {"closed", FACT}, {"damaged", FACT},
    LAST_COLUMNS};
/* clang-format on */

static const struct column *const schemas[GCT_EXPORTED_TABLES] = {
    [GCT_TABLE_PAUSES] = pause_columns, [GCT_TABLE_ALLOCATIONS] = allocation_columns,
    [GCT_TABLE_CPU] = cpu_columns,      [GCT_TABLE_SURVIVORS] = survivor_columns,
    [GCT_TABLE_LEAKS] = leak_columns,   [GCT_TABLE_TRACES] = trace_columns};

#define NO_COLUMN SIZE_MAX

struct writer {
    const struct gct_export *export;
    const struct gct_table_format *format;
    const struct gct_table_source *source;
    struct gct_table *rows;
    struct gct_output output;
    size_t *places; /* for each of our columns, the index of the command's, or NO_COLUMN */
    struct gct_cell cells[ORIGINS]; /* of the current row, for the origins after FACT */
    char utc_time[64];
};

static struct gct_cell fact_of(const struct gct_result *result, const char *key)
{
    for (guint i = 0; i < result->summary->len; i++) {
        const struct gct_fact *fact = &g_array_index(result->summary, struct gct_fact, i);
        if (g_strcmp0(fact->column.key, key) == 0)
            return fact->cell;
    }
    return GCT_NO_CELL;
}

static size_t place_of(const struct gct_table *rows, const char *key)
{
    for (size_t i = 0; i < rows->column_count; i++)
        if (g_strcmp0(rows->columns[i].key, key) == 0)
            return i;
    return NO_COLUMN;
}

static void set_time_of_day(struct writer *writer, uint64_t time_ns)
{
    uint64_t started_ns = writer->export->identity.started_unix_ns;
    uint64_t unix_ns = 0;
    bool overflows = __builtin_add_overflow(started_ns, time_ns, &unix_ns) || unix_ns > INT64_MAX;
    time_t seconds = (time_t)(unix_ns / GCT_NS_PER_S);
    struct tm date;
    writer->cells[UNIX_NS] = writer->cells[UTC_TIME] = GCT_NO_CELL;
    if (started_ns == 0 || overflows || !gmtime_r(&seconds, &date))
        return;
    /* The timestamps of Spark and DuckDB hold microseconds. */
    size_t length = strftime(writer->utc_time, sizeof writer->utc_time, "%FT%T", &date);
    g_snprintf(writer->utc_time + length, sizeof writer->utc_time - length, ".%06" PRIu64 "Z",
               unix_ns % GCT_NS_PER_S / 1000);
    writer->cells[UNIX_NS] = GCT_CELL(ID, u, unix_ns);
    writer->cells[UTC_TIME] = gct_text_cell(writer->utc_time);
}

/* The stretch is the part of the scope that the trace holds. */
static void set_stretch(struct writer *writer)
{
    const struct gct_context *context = writer->export->context;
    if (!context->traits.has_clock)
        return;
    struct gct_time_span span = gct_scope_times(context);
    const struct gct_trace_info *info = gct_reader_info(context->reader);
    span.first_ns = MAX(span.first_ns, info->start_ns);
    span.last_ns = MIN(span.last_ns, info->end_ns);
    writer->cells[START_NS] = GCT_CELL(TIME, u, span.first_ns);
    writer->cells[SPAN_NS] = GCT_CELL(DURATION, u, gct_length_of(span));
    set_time_of_day(writer, span.first_ns);
}

static void set_cells_of_trace(struct writer *writer)
{
    const struct gct_identity *identity = &writer->export->identity;
    const struct gct_table_source *source = writer->source;
    const struct gct_completeness *completeness = &source->completeness;
    bool has_gaps = source->has_gaps || completeness->damage_may_hide_events ||
                    completeness->families_lost_in_scope & source->families;
    struct gct_cell *cells = writer->cells;
    cells[TRACE_VERDICT] = fact_of(source->result, "verdict");
    cells[DEPLOYMENT] = gct_text_cell(writer->format->deployment);
    cells[HOST] = gct_text_cell(identity->host);
    cells[PID] = identity->pid ? GCT_CELL(ID, u, identity->pid) : GCT_NO_CELL;
    cells[COMMAND] = gct_text_cell(identity->command);
    cells[TRACE_ID] = gct_text_cell(identity->id);
    cells[GROUPED_BY] = gct_text_cell(writer->format->grouping);
    cells[COMPLETE] =
        GCT_CELL(BOOL, u, !has_gaps && gct_is_complete(completeness, source->families));
    cells[HAS_GAPS] = GCT_CELL(BOOL, u, has_gaps);
    set_stretch(writer);
}

static void set_cells_of_row(struct writer *writer, const struct gct_cell *row, size_t index)
{
    if (writer->format->table == GCT_TABLE_PAUSES) {
        const struct gct_pause *pause = gct_pause_at(writer->source->pauses->list, index);
        writer->cells[BY_RECORDER] = GCT_CELL(BOOL, u, gct_is_recorders_pause(pause));
        set_time_of_day(writer, pause->start_ns);
    } else if (writer->format->table == GCT_TABLE_CPU) {
        uint64_t period_ns = writer->export->context->traits.sample_period_ns;
        uint64_t samples = row[gct_table_column(writer->rows, "samples")].value.u;
        uint64_t cpu_ns = 0;
        bool is_known = period_ns > 0 && !__builtin_mul_overflow(samples, period_ns, &cpu_ns);
        writer->cells[CPU_NS] = is_known ? GCT_CELL(DURATION, u, cpu_ns) : GCT_NO_CELL;
    }
}

/* Spark and Parquet have no unsigned integers, and one number beyond their range would make a whole
 * file unreadable. Only a faulty trace has such a number. */
static bool fits_signed(struct gct_cell cell)
{
    switch (cell.type) {
    case GCT_CELL_COUNT:
    case GCT_CELL_ID:
    case GCT_CELL_BYTES:
    case GCT_CELL_DURATION:
    case GCT_CELL_TIME:
        return cell.value.u <= INT64_MAX;
    case GCT_CELL_ID_LIST:
    case GCT_CELL_NAMED_DURATIONS:
        for (size_t i = 0; i < cell.value.list->count; i++)
            if (!gct_lists_text_at(cell, i) && cell.value.list->items[i] > INT64_MAX)
                return false;
        return true;
    default:
        return true;
    }
}

static void append_cell(struct writer *writer, size_t column, const char *key, struct gct_cell cell)
{
    GString *line = writer->output.pending;
    size_t start = line->len;
    if (!fits_signed(cell))
        cell = GCT_NO_CELL;
    if (writer->format->is_csv) {
        gct_append_csv_cell(line, column, cell);
        return;
    }
    gct_append_json_member(line, key, cell);
    /* A reader that guesses types would take a column of shares that are all 0 or 1 for integers.
     */
    if (cell.type == GCT_CELL_FRACTION && !strpbrk(strrchr(line->str + start, ':'), ".e\""))
        g_string_append(line, ".0");
}

static bool write_row(struct writer *writer, const struct gct_cell *row)
{
    const struct column *columns = schemas[writer->format->table];
    bool is_csv = writer->format->is_csv;
    g_string_append(writer->output.pending, is_csv ? "" : "{");
    for (size_t i = 0; columns[i].key; i++) {
        struct gct_cell cell = writer->cells[columns[i].origin];
        if (columns[i].origin == FACT)
            cell = fact_of(writer->source->result, columns[i].key);
        else if (columns[i].origin == ROW && writer->places[i] != NO_COLUMN)
            cell = row[writer->places[i]];
        append_cell(writer, i, columns[i].key, cell);
    }
    g_string_append(writer->output.pending, is_csv ? "" : "}");
    return gct_output_end_line(&writer->output);
}

void gct_export_table_header(FILE *file, const struct gct_table_format *format)
{
    const struct column *columns = schemas[format->table];
    for (size_t i = 0; format->is_csv && columns[i].key; i++)
        fprintf(file, "%s%c", columns[i].key, columns[i + 1].key ? ',' : '\n');
}

void gct_export_table_rows(const struct gct_export *export, const struct gct_table_format *format,
                           const struct gct_table_source *source)
{
    struct gct_table *rows = source->result->tables->pdata[0];
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (const struct column *column = schemas[format->table]; column->key; column++) {
        size_t place = place_of(rows, column->key);
        g_array_append_val(places, place);
    }
    struct writer writer = {.export = export,
                            .format = format,
                            .source = source,
                            .rows = rows,
                            .output = {.file = export->file, .pending = line},
                            .places = (void *)places->data};
    set_cells_of_trace(&writer);
    size_t index = 0;
    do {
        for (size_t i = 0; i < gct_table_row_count(rows); i++) {
            set_cells_of_row(&writer, gct_table_row(rows, i), index++);
            if (!write_row(&writer, gct_table_row(rows, i)))
                return;
        }
    } while (gct_table_next_rows(rows));
}
