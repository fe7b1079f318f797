/* Takes the variant of an SGen file from its header, or else detects it. */
#include "read/sgen/open.h"

#include "read/sgen/detect.h"
#include "read/sgen/header.h"

static char *list_variants(const GArray *variants)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < variants->len; i++) {
        struct gct_sgen_variant variant = g_array_index(variants, struct gct_sgen_variant, i);
        g_autofree char *layout = gct_sgen_layout_name(variant);
        g_string_append_printf(text, "%s%s (%s)", i ? ", " : "",
                               gct_sgen_dialect_words[variant.dialect], layout);
    }
    return g_string_free(text, FALSE);
}

static char *list_dialects(const GArray *variants)
{
    GString *text = g_string_new(NULL);
    const struct gct_sgen_variant *all = (const void *)variants->data;
    for (guint i = 0; i < variants->len; i++)
        if (i == 0 || all[i].dialect != all[i - 1].dialect)
            g_string_append_printf(text, "%s%s", i ? " " : "",
                                   gct_sgen_dialect_words[all[i].dialect]);
    return g_string_free(text, FALSE);
}

static bool detect(struct gct_trace *trace, struct gct_sgen_variant *variant, bool absent[256],
                   struct gct_error *error)
{
    const struct gct_read_options *options = &trace->options;
    struct gct_sgen_variant constraint;
    struct gct_sgen_variant likely;
    if (gct_sgen_parse_constraint(options->dialect, options->layout, &constraint) ||
        gct_sgen_parse_constraint(options->likely_dialect, NULL, &likely))
        return gct_fail_at(error, GCT_ERR_OPTION, 0);
    struct gct_sgen_detection detection = gct_sgen_detect(trace, constraint, likely.dialect);
    g_autoptr(GArray) variants = detection.variants;
    memcpy(absent, detection.absent, sizeof detection.absent);
    if (variants->len == 0)
        return gct_fail_at(
            error, options->dialect || options->layout ? GCT_ERR_NOT_AS_NAMED : GCT_ERR_NOT_A_TRACE,
            0);
    if (!detection.alike) {
        g_autofree char *choices = list_variants(variants);
        return gct_trace_refuse(trace, GCT_ERR_AMBIGUOUS, choices, error);
    }
    *variant = g_array_index(variants, struct gct_sgen_variant, 0);
    gct_trace_set_property(trace, GCT_SGEN_FITTING_KEY, list_dialects(variants));
    return true;
}

static void describe(struct gct_trace *trace, const struct gct_sgen_codec *codec,
                     const bool absent[256])
{
    enum gct_sgen_dialect dialect = codec->variant.dialect;
    trace->info.format = "sgen";
    trace->info.version = gct_sgen_has_header(dialect) ? 1 + dialect - GCT_SGEN_V1 : 0;
    trace->info.ending = GCT_ENDING_UNKNOWN;
    gct_trace_set_property(trace, GCT_SGEN_DIALECT_KEY, g_strdup(gct_sgen_dialect_words[dialect]));
    gct_trace_set_property(trace, GCT_SGEN_LAYOUT_KEY, gct_sgen_layout_name(codec->variant));
    gct_trace_set_property(trace, "order", g_strdup("exact"));
    if (dialect < GCT_SGEN_2014)
        gct_trace_set_property(trace, GCT_CLOCK_KEY, g_strdup(GCT_NO_CLOCK));
    for (size_t byte = 0; byte < 256; byte++) {
        const struct gct_sgen_form *form = &codec->forms[byte];
        if (form->bytes > 0 && !absent[byte])
            gct_trace_declare(trace, form->kind, form->present);
    }
}

bool gct_sgen_open(struct gct_trace *trace, struct gct_sgen_codec *codec, size_t *header_bytes,
                   struct gct_error *error)
{
    uint8_t head[GCT_SGEN_HEADER_BYTES];
    /* Only the first piece of a recording has a header. If a later file has one, the numbers in the
     * names are process ids. */
    for (size_t i = 0; i < trace->later_piece_count; i++)
        if (gct_sgen_looks_like_header(
                head, gct_input_read(&trace->later_pieces[i], head, sizeof head, 0)))
            return gct_trace_refuse(trace, GCT_ERR_PIECES,
                                    g_hash_table_lookup(trace->properties, GCT_PIECES_KEY), error);
    size_t length = gct_input_read(&trace->input, head, sizeof head, 0);
    bool has_header = gct_sgen_looks_like_header(head, length);
    struct gct_sgen_variant variant = {0};
    bool absent[256] = {false};
    if (has_header ? !gct_sgen_parse_header(head, length, &variant, error)
                   : !detect(trace, &variant, absent, error))
        return false;
    *header_bytes = has_header ? GCT_SGEN_HEADER_BYTES : 0;
    gct_sgen_codec_init(codec, variant);
    describe(trace, codec, absent);
    return true;
}
