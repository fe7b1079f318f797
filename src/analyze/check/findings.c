#include "analyze/check/findings.h"

static void free_finding(void *data)
{
    struct gct_finding *finding = data;
    g_string_free(finding->explanation, TRUE);
    g_free(finding);
}

void gct_findings_init(struct gct_findings *findings, const struct gct_heap *heap)
{
    *findings = (struct gct_findings){
        .heap = heap,
        .all = g_ptr_array_new_with_free_func(free_finding),
        .tainted = g_hash_table_new(NULL, NULL),
    };
}

void gct_findings_clear(struct gct_findings *findings)
{
    g_hash_table_unref(findings->tainted);
    g_ptr_array_unref(findings->all);
}

static struct gct_finding *taint_of(const struct gct_findings *findings, uint64_t address)
{
    struct gct_finding *cause = g_hash_table_lookup(findings->tainted, GCT_KEY(address));
    return cause && !cause->is_withdrawn ? cause : NULL;
}

static void taint(struct gct_findings *findings, uint64_t address, struct gct_finding *cause)
{
    enum { MAX_TAINTED = 1000000 };
    if (address != 0 && g_hash_table_size(findings->tainted) < MAX_TAINTED &&
        !taint_of(findings, address))
        g_hash_table_insert(findings->tainted, GCT_KEY(address), cause);
}

static struct gct_finding *find_cause(const struct gct_findings *findings,
                                      const struct gct_finding *finding)
{
    struct gct_finding *cause = taint_of(findings, finding->address);
    for (size_t i = 0; !cause && i < GCT_MAX_INVOLVED; i++)
        cause = taint_of(findings, finding->involved[i]);
    struct gct_finding *latest = findings->latest[finding->rule];
    if (!cause && latest && !latest->is_withdrawn &&
        latest->entry > findings->heap->cycle.phase_entry)
        cause = latest->cause ? latest->cause : latest;
    return cause;
}

void gct_report(struct gct_findings *findings, struct gct_finding finding, const char *format, ...)
{
    const struct gct_step *step = findings->step;
    if (!findings->applies[finding.rule] || step->is_stray)
        return;
    finding.entry = step->event->entry;
    finding.time_ns = step->event->time_ns;
    struct gct_finding *cause = finding.cause = find_cause(findings, &finding);
    if (cause)
        cause->consequences++;
    else if (findings->causes == GCT_MAX_CAUSES)
        findings->uncounted++;

    if (cause ? findings->all->len - findings->causes < GCT_MAX_CONSEQUENCES
              : findings->causes < GCT_MAX_CAUSES) {
        finding.moment = gct_name_moment(&findings->heap->cycle, step->event);
        finding.explanation = g_string_new(NULL);
        va_list arguments;
        va_start(arguments, format);
        g_string_vprintf(finding.explanation, format, arguments);
        va_end(arguments);
        struct gct_finding *kept = g_memdup2(&finding, sizeof finding);
        g_ptr_array_add(findings->all, kept);
        findings->latest[finding.rule] = kept;
        findings->causes += !cause;
        cause = cause ? cause : kept;
    }
    if (!cause)
        return;
    taint(findings, finding.address, cause);
    for (size_t i = 0; i < GCT_MAX_INVOLVED; i++)
        taint(findings, finding.involved[i], cause);
}

int gct_compare_entries(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void gct_findings_follow_move(struct gct_findings *findings, uint64_t from, uint64_t to)
{
    struct gct_finding *cause = taint_of(findings, from);
    if (cause)
        taint(findings, to, cause);
}

static bool touches(const struct gct_finding *finding, struct gct_extent range)
{
    for (size_t i = 0; i < GCT_MAX_INVOLVED; i++)
        if (finding->involved[i] != 0 && gct_extent_has(range, finding->involved[i]))
            return true;
    return gct_extent_has(range, finding->address);
}

void gct_findings_withdraw(struct gct_findings *findings, struct gct_extent range,
                           uint64_t since_ns)
{
    for (guint i = 0; i < findings->all->len; i++) {
        struct gct_finding *finding = findings->all->pdata[i];
        if (finding->is_withdrawn || finding->time_ns < since_ns || !touches(finding, range))
            continue;
        finding->is_withdrawn = true;
        if (finding->cause)
            finding->cause->consequences--;
    }
    /* What was filed under a withdrawn cause only for its rule and phase may stand. */
    struct gct_finding *heir = NULL;
    for (guint i = 0; i < findings->all->len; i++) {
        struct gct_finding *finding = findings->all->pdata[i];
        if (finding->is_withdrawn || !finding->cause || !finding->cause->is_withdrawn)
            continue;
        finding->cause = heir;
        if (heir)
            heir->consequences++;
        heir = heir ? heir : finding;
    }
}
