/* Copies the fields of coverage events, with their texts, so that they outlast the pass. */
#include "analyze/profile/coverage.h"

void gct_coverage_init(struct gct_coverage *coverage)
{
    *coverage = (struct gct_coverage){
        g_array_new(FALSE, FALSE, sizeof(struct gct_coverage_assembly_fields)),
        g_array_new(FALSE, FALSE, sizeof(struct gct_coverage_class_fields)),
        g_array_new(FALSE, FALSE, sizeof(struct gct_coverage_method_fields)),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        g_string_chunk_new(4096)};
}

void gct_coverage_clear(struct gct_coverage *coverage)
{
    g_array_unref(coverage->assemblies);
    g_array_unref(coverage->classes);
    g_array_unref(coverage->methods);
    g_hash_table_unref(coverage->statements);
    g_string_chunk_free(coverage->texts);
}

static GArray *statements_of(const struct gct_coverage *coverage, uint64_t method)
{
    GArray *statements = g_hash_table_lookup(coverage->statements, GSIZE_TO_POINTER(method));
    if (!statements) {
        statements = g_array_new(FALSE, FALSE, sizeof(struct gct_coverage_statement_fields));
        g_hash_table_insert(coverage->statements, GSIZE_TO_POINTER(method), statements);
    }
    return statements;
}

void gct_coverage_add(struct gct_coverage *coverage, const gct_reader *reader,
                      const struct gct_event *event)
{
    const struct gct_event_type *type = gct_reader_event_type(reader, event->kind);
    struct gct_event copy = *event;
    for (unsigned i = 0; i < type->field_count; i++)
        if (type->fields[i].type == GCT_FIELD_TEXT)
            copy.as.values[i].text =
                g_string_chunk_insert_const(coverage->texts, event->as.values[i].text);
    GArray *array = coverage->methods;
    if (event->kind == GCT_EV_coverage_assembly)
        array = coverage->assemblies;
    else if (event->kind == GCT_EV_coverage_class)
        array = coverage->classes;
    else if (event->kind == GCT_EV_coverage_statement)
        array = statements_of(coverage, event->as.coverage_statement.id);
    g_array_append_vals(array, &copy.as, 1);
}
