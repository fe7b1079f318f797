/* The findings about what was allocated, and by whom. */
#include "report/allocs.h"
#include "report/findings/topics.h"
#include "report/notice.h"

/* Objects die young if less than this share of their bytes survives a collection. */
#define YOUNG_SHARE 0.05

/* Whether the trace shows, beyond the error of its samples, that a site's objects die young. */
static bool dies_young(const gct_survivors *survivors, const char *site)
{
    double decided = 0;
    struct gct_amount survived = {0};
    for (guint i = 0; i < survivors->groups->len; i++) {
        const struct gct_survivor_group *group = survivors->groups->pdata[i];
        if (g_strcmp0(group->site, site) != 0)
            continue;
        decided += group->fates.allocated.bytes - group->fates.undecided.bytes;
        survived.bytes += group->fates.survived.bytes;
        survived.variance += group->fates.survived.variance;
    }
    return decided > 0 &&
           survived.bytes + gct_error_of(survivors, survived) < YOUNG_SHARE * decided;
}

/* A group is one type at one site, so the groups have to be added up by site first. */
static void find_sites(struct gct_finding_writer writer, const struct gct_allocations *by_site,
                       const gct_survivors *survivors)
{
    struct gct_counts sites;
    gct_counts_init(&sites);
    double all_bytes = 0;
    for (guint i = 0; i < by_site->groups->len; i++) {
        const struct gct_allocation_group *group = gct_allocation_group_at(by_site, i);
        all_bytes += (double)group->bytes;
        if (group->bytes > 0 && group->site)
            gct_counts_add(&sites,
                           (struct gct_count){.where = group->site, .amount = group->bytes});
    }
    gct_counts_sort(&sites);
    struct gct_report_finding *finding = NULL;
    for (guint i = 0; i < MIN(sites.all->len, GCT_MAX_LISTED); i++) {
        const struct gct_count *site = sites.all->pdata[i];
        double share = (double)site->amount / all_bytes;
        if (i > 0 && share < GCT_NOTABLE_SHARE)
            break;
        if (i == 0)
            finding = gct_begin_finding(
                writer, GCT_TONE_PLAIN,
                GCT_STEP(writer, "See what each site allocates.", "allocs", "--by site"));
        GCT_SAY(finding, i == 0 ? "The top allocator is {}" : " Next is {}",
                gct_text_cell(site->where));
        GCT_SAY(finding, by_site->is_estimated ? ", with about {} ({})." : ", with {} ({}).",
                GCT_CELL(BYTES, u, site->amount), GCT_CELL(FRACTION, f, share));
        if (i == 0 && dies_young(survivors, site->where))
            GCT_SAY(finding, " Its objects die young, so they add to the number of pauses and "
                             "hardly to their length.");
    }
    gct_counts_clear(&sites);
}

void gct_find_allocators(struct gct_finding_writer writer, const gct_summary *summary)
{
    const struct gct_allocations *by_type = summary->profile->allocations[GCT_ALLOCS_BY_TYPE];
    const struct gct_allocations *by_site = summary->profile->allocations[GCT_ALLOCS_BY_SITE];
    if (by_type->groups->len == 0)
        return;
    const struct gct_allocation_group *top = gct_allocation_group_at(by_type, 0);
    GCT_ADD_FINDING(
        writer, GCT_TONE_PLAIN, GCT_STEP(writer, "List the types.", "allocs"),
        by_type->is_estimated
            ? "The program allocated about {}, judging by samples. The top type is {}, with {}."
            : "The program allocated {}. The top type is {}, with {}.",
        GCT_CELL(BYTES, u, by_type->bytes), gct_text_cell(top->type),
        gct_allocation_share(by_type, top));
    if (gct_has_allocation_sites(by_site))
        find_sites(writer, by_site, summary->survivors);
    if (by_type->batched_bytes > 0) {
        g_autofree char *batches = gct_word_notice(GCT_NOTICE_BATCHES, NULL, 0);
        gct_add_notice_finding(
            writer, GCT_TONE_PLAIN,
            GCT_STEP(writer, "See which code the allocations come from.", "allocs", "--by site"),
            batches);
    }
}
