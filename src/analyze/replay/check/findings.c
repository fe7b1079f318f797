/* Sorts findings into first causes and consequences, by the addresses that each one taints. */
#include "analyze/replay/check/findings.h"

void gct_findings_init(struct gct_findings *findings, struct gct_heap_model *model)
{
    *findings = (struct gct_findings){
        .model = model,
        .all = g_ptr_array_new_with_free_func(g_free),
        .tainted = g_hash_table_new(NULL, NULL),
        .suspicions = gct_suspicions_new(model),
    };
}

void gct_findings_clear(struct gct_findings *findings)
{
    gct_suspicions_free(findings->suspicions);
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
    const struct gct_collector_state *collector = &findings->model->collector;
    uint64_t phase_began_at = collector->guarantees->design.is_declared ? collector->milestone_entry
                                                                        : collector->phase_entry;
    if (!cause && latest && !latest->is_withdrawn && latest->entry > phase_began_at)
        cause = latest->cause ? latest->cause : latest;
    return cause;
}

static void identify_holder(const struct gct_findings *findings, struct gct_finding *finding)
{
    const struct gct_heap_model *model = findings->model;
    const struct gct_step *step = findings->step;
    const struct gct_object *holder = NULL;
    if (finding->holder != 0)
        holder = gct_map_at(&model->objects, finding->holder);
    else if (step->role == GCT_EVENT_ROLE_USE && step->slot == finding->slot)
        holder = gct_holder_of(model, step);
    finding->holder_id = holder ? holder->id : 0;
    finding->holder_vtable = holder ? holder->vtable : 0;
    finding->holder_offset = holder && gct_range_contains(holder->extent, finding->slot)
                                 ? finding->slot - holder->extent.start
                                 : GCT_NO_OFFSET;
}

static void record(struct gct_findings *findings, struct gct_finding finding)
{
    const struct gct_step *step = findings->step;
    finding.entry = step->event->entry;
    finding.time_ns = step->event->time_ns;
    struct gct_finding *cause = finding.cause = find_cause(findings, &finding);
    if (cause)
        cause->consequences++;
    else if (findings->causes == GCT_MAX_CAUSES)
        findings->unlisted_causes++;

    if (cause ? findings->all->len - findings->causes < GCT_MAX_CONSEQUENCES
              : findings->causes < GCT_MAX_CAUSES) {
        const struct gct_collector_state *collector = &findings->model->collector;
        identify_holder(findings, &finding);
        finding.event_kind = step->event->kind;
        finding.position = gct_position_of(collector, step->event);
        finding.collection = gct_identify_collection(gct_current_collection(collector));
        struct gct_finding *stored = g_memdup2(&finding, sizeof finding);
        g_ptr_array_add(findings->all, stored);
        findings->latest[finding.rule] = stored;
        findings->causes += !cause;
        cause = cause ? cause : stored;
    }
    if (!cause)
        return;
    taint(findings, finding.address, cause);
    for (size_t i = 0; i < GCT_MAX_INVOLVED; i++)
        taint(findings, finding.involved[i], cause);
}

void gct_add_finding(struct gct_findings *findings, struct gct_finding finding)
{
    if (!findings->applies[finding.rule] || findings->step->is_late)
        return;
    if (findings->is_order_too_coarse) {
        findings->unproven++;
        return;
    }
    struct gct_finding suspicion;
    if (gct_suspicions_confirm(findings->suspicions, findings->step, &finding, &suspicion) &&
        suspicion.rule != finding.rule)
        record(findings, suspicion);
    record(findings, finding);
}

void gct_findings_restate(struct gct_findings *findings, struct gct_finding *earlier,
                          struct gct_finding finding)
{
    earlier->address = finding.address;
    earlier->vtable = finding.vtable;
    earlier->evidence = finding.evidence;
    earlier->slot = finding.slot;
    earlier->holder = finding.holder;
    earlier->is_weak = finding.is_weak;
    identify_holder(findings, earlier);
}

void gct_findings_follow_move(struct gct_findings *findings, uint64_t from, uint64_t to)
{
    struct gct_finding *cause = taint_of(findings, from);
    if (cause)
        taint(findings, to, cause);
}

static bool touches(const struct gct_finding *finding, struct gct_address_range range)
{
    for (size_t i = 0; i < GCT_MAX_INVOLVED; i++)
        if (finding->involved[i] != 0 && gct_range_contains(range, finding->involved[i]))
            return true;
    return gct_range_contains(range, finding->address);
}

static void withdraw(struct gct_finding *finding)
{
    finding->is_withdrawn = true;
    if (finding->cause)
        finding->cause->consequences--;
}

/* A finding that was a consequence of a withdrawn one may still be true. The first of those becomes
 * a first cause, and the rest become its consequences. */
static void adopt_orphans(struct gct_findings *findings)
{
    struct gct_finding *new_cause = NULL;
    for (guint i = 0; i < findings->all->len; i++) {
        struct gct_finding *finding = findings->all->pdata[i];
        if (finding->is_withdrawn || !finding->cause || !finding->cause->is_withdrawn)
            continue;
        finding->cause = new_cause;
        if (new_cause)
            new_cause->consequences++;
        new_cause = new_cause ? new_cause : finding;
    }
}

void gct_findings_withdraw(struct gct_findings *findings, struct gct_address_range range,
                           uint64_t since_ns)
{
    for (guint i = 0; i < findings->all->len; i++) {
        struct gct_finding *finding = findings->all->pdata[i];
        if (!finding->is_withdrawn && finding->time_ns >= since_ns && touches(finding, range))
            withdraw(finding);
    }
    adopt_orphans(findings);
}

void gct_findings_withdraw_rule(struct gct_findings *findings, enum gct_check_rule rule)
{
    for (guint i = 0; i < findings->all->len; i++) {
        struct gct_finding *finding = findings->all->pdata[i];
        if (!finding->is_withdrawn && finding->rule == rule)
            withdraw(finding);
    }
    adopt_orphans(findings);
    findings->judged[rule] = 0;
    findings->latest[rule] = NULL;
}
