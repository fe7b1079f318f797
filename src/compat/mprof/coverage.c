/* The coverage section of Mono 4.8's mprof-report, and the XML that --coverage-out writes. */
#include "compat/mprof/mprof.h"

#include <inttypes.h>

G_GNUC_PRINTF(2, 3)
static void print_xml(const struct gct_mprof *mprof, const char *format, ...)
{
    if (!mprof->coverage_xml)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(mprof->coverage_xml, text);
}

static void print_share(const struct gct_mprof *mprof, uint64_t methods, uint64_t fully,
                        uint64_t partly)
{
    if (methods > 0)
        fprintf(mprof->file, " %" PRIu64, (fully + partly) * 100 / methods);
    else
        fputs(" ?", mprof->file);
    fprintf(mprof->file, "%% covered (%" PRIu64 " methods - %" PRIu64 " covered)\n", methods,
            fully);
}

static void print_class(struct gct_mprof *mprof, const struct gct_coverage_class_fields *class)
{
    const char *name = gct_mprof_text(mprof, class->name.text);
    fprintf(mprof->file, "\t\t%s", name);
    print_share(mprof, class->methods, class->fully_covered, class->partly_covered);
    print_xml(mprof,
              "\t\t<class name=\"%s\" method-count=\"%" PRIu64 "\" full=\"%" PRIu64
              "\" partial=\"%" PRIu64 "\"/>\n",
              name, class->methods, class->fully_covered, class->partly_covered);
}

static void print_assembly(struct gct_mprof *mprof,
                           const struct gct_coverage_assembly_fields *assembly,
                           const GPtrArray *classes)
{
    const char *name = gct_mprof_text(mprof, assembly->name.text);
    const char *path = gct_mprof_text(mprof, assembly->path.text);
    fprintf(mprof->file, "\t%s (%s)", name, path);
    print_share(mprof, assembly->methods, assembly->fully_covered, assembly->partly_covered);
    print_xml(mprof,
              "\t<assembly name=\"%s\" guid=\"%s\" filename=\"%s\" method-count=\"%" PRIu64
              "\" full=\"%" PRIu64 "\" partial=\"%" PRIu64 "\"/>\n",
              name, gct_mprof_text(mprof, assembly->guid.text), path, assembly->methods,
              assembly->fully_covered, assembly->partly_covered);
    for (guint i = 0; classes && i < classes->len; i++)
        print_class(mprof, classes->pdata[i]);
}

static void print_method(struct gct_mprof *mprof, const struct gct_coverage_method_fields *method)
{
    print_xml(
        mprof,
        "\t<method assembly=\"%s\" class=\"%s\" name=\"%s (%s)\" filename=\"%s\" token=\"%" PRIu64
        "\">\n",
        gct_mprof_text(mprof, method->assembly.text), gct_mprof_text(mprof, method->klass.text),
        gct_mprof_text(mprof, method->name.text), gct_mprof_text(mprof, method->signature.text),
        gct_mprof_text(mprof, method->path.text), method->token);
    const GArray *statements =
        g_hash_table_lookup(mprof->profile->coverage.statements, GSIZE_TO_POINTER(method->id));
    for (guint i = 0; statements && i < statements->len; i++) {
        const struct gct_coverage_statement_fields *statement =
            &g_array_index(statements, struct gct_coverage_statement_fields, i);
        print_xml(mprof,
                  "\t\t<statement offset=\"%" PRIu64 "\" counter=\"%" PRIu64 "\" line=\"%" PRIu64
                  "\" column=\"%" PRIu64 "\"/>\n",
                  statement->il_offset, statement->hits, statement->line, statement->column);
    }
    print_xml(mprof, "\t</method>\n");
}

static int compare_assemblies(const void *left, const void *right)
{
    return g_strcmp0(((const struct gct_coverage_assembly_fields *)left)->name.text,
                     ((const struct gct_coverage_assembly_fields *)right)->name.text);
}

void gct_mprof_coverage(struct gct_mprof *mprof)
{
    const struct gct_coverage *coverage = &mprof->profile->coverage;
    if (coverage->assemblies->len > 0 || coverage->methods->len > 0)
        fputs("\nCoverage Summary:\n", mprof->file);
    print_xml(mprof, "<?xml version=\"1.0\"?>\n<coverage version=\"0.3\">\n");
    g_autoptr(GHashTable) by_assembly = gct_multimap_new(NULL, NULL);
    for (guint i = 0; i < coverage->classes->len; i++) {
        const struct gct_coverage_class_fields *class =
            &g_array_index(coverage->classes, struct gct_coverage_class_fields, i);
        gct_multimap_add(by_assembly, class->assembly.text, class);
    }
    g_autoptr(GArray) assemblies = g_array_copy(coverage->assemblies);
    g_array_sort(assemblies, compare_assemblies);
    for (guint i = 0; i < assemblies->len; i++) {
        const struct gct_coverage_assembly_fields *assembly =
            &g_array_index(assemblies, struct gct_coverage_assembly_fields, i);
        print_assembly(mprof, assembly, g_hash_table_lookup(by_assembly, assembly->name.text));
    }
    for (guint i = 0; mprof->coverage_xml && i < coverage->methods->len; i++)
        print_method(mprof,
                     &g_array_index(coverage->methods, struct gct_coverage_method_fields, i));
    print_xml(mprof, "</coverage>\n");
}
