#include "analyze/page/findings.h"

#include "analyze/completeness.h"
#include "analyze/profile/counts.h"
#include "analyze/sites.h"

#include <string.h>

#define LISTED 3U /* of the leaks, sites and failed checks */
#define NOTABLE_SHARE 0.1
#define LONG_PAUSE_NS 100000000U

struct writer {
    const struct gct_page *page;
    struct gct_table *table;
    const char *section;
    const char *topic;
};

static void say(const struct writer *writer, const char *tone, const char *words,
                const struct gct_cell values[GCT_FINDING_VALUES])
{
    struct gct_cell row[GCT_FINDING_COLUMNS] = {gct_text_cell(tone), gct_text_cell(writer->section),
                                                gct_text_cell(writer->topic), gct_text_cell(words)};
    memcpy(&row[GCT_FINDING_FIRST_VALUE], values, GCT_FINDING_VALUES * sizeof *values);
    gct_table_add_row(writer->table, row);
}

#define SAY(writer, tone, words, ...) \
    say(writer, tone, words, (struct gct_cell[GCT_FINDING_VALUES]){__VA_ARGS__})

static void say_notice(const struct writer *writer, const char *tone, const char *notice)
{
    g_autofree char *words = g_strconcat(notice, ".", NULL);
    words[0] = g_ascii_toupper(words[0]);
    SAY(writer, tone, words, GCT_NO_CELL);
}

static void say_notices(const struct writer *writer, const char *tone,
                        const struct gct_result *result)
{
    for (guint i = 0; i < result->notices->len; i++)
        say_notice(writer, tone, result->notices->pdata[i]);
}

static struct writer about(struct writer writer, const char *topic, const char *section)
{
    return (struct writer){writer.page, writer.table, section, topic};
}

static struct gct_cell fact(const struct writer *writer, enum gct_page_part part, const char *key)
{
    return gct_page_fact(writer->page, part, key);
}

static const struct gct_table *table_of(const struct writer *writer, enum gct_page_part part,
                                        const char *key)
{
    return gct_result_table(writer->page->parts[part], key);
}

static void tell_of_checks(struct writer writer)
{
    struct gct_cell applied = fact(&writer, GCT_PAGE_CHECK, "rules_applied");
    struct gct_cell count = fact(&writer, GCT_PAGE_CHECK, "findings");
    if (applied.value.u == 0 && count.value.u == 0)
        return;
    if (count.value.u == 0)
        SAY(&writer, "sound", "No check failed. Rules applied: {}, to {} events.", applied,
            fact(&writer, GCT_PAGE_CHECK, "events"));
    const struct gct_table *rows = table_of(&writer, GCT_PAGE_CHECK, "rows");
    size_t listed = MIN(gct_table_row_count(rows), LISTED);
    for (size_t row = 0; row < listed; row++) {
        /* An explanation is our own wording, so it is set as words and not as a name. */
        g_autofree char *words =
            g_strdup_printf("The collector broke the rule {} at entry {}, on the object {}: %s.",
                            gct_table_cell(rows, row, "explanation").value.text);
        SAY(&writer, "fault", words, gct_table_cell(rows, row, "rule"),
            gct_table_cell(rows, row, "entry"), gct_table_cell(rows, row, "address"));
    }
    if (count.value.u > listed)
        SAY(&writer, "fault", "In all, {} checks failed.", count);
    say_notices(&writer, "plain", writer.page->parts[GCT_PAGE_CHECK]);
}

static void tell_of_gaps(struct writer writer, const struct gct_subject *subject)
{
    size_t damage_count = gct_reader_damage_count(subject->reader);
    if (damage_count > 0) {
        const struct gct_error *first = gct_reader_damage(subject->reader, 0);
        g_autofree char *words = g_strdup_printf(
            "The trace is damaged at offset {}%s: %s. This page covers what was readable.",
            damage_count > 1 ? " and further on" : "", gct_cause_text(first->cause));
        SAY(&writer, "fault", words, GCT_CELL(ID, u, first->offset));
    }
    struct gct_result *completeness = gct_result_new();
    gct_add_completeness(subject->reader, completeness);
    say_notices(&writer, "warning", completeness);
    gct_result_free(completeness);

    struct gct_cell events = fact(&writer, GCT_PAGE_INFO, "events");
    if (!gct_scope_is_everything(&subject->scope))
        SAY(&writer, "warning",
            subject->scope.threads->len > 0
                ? "`--thread` and any bounds leave {} events of the trace. The heap and the checks "
                  "are still those of all threads."
                : "`--since` and `--until` leave {} events of the trace.",
            events);
    else if (events.value.u == 0)
        SAY(&writer, "warning", "The trace has no events.", GCT_NO_CELL);
}

static void tell_of_leaks(struct writer writer)
{
    struct gct_cell count = fact(&writer, GCT_PAGE_LEAKS, "leaks");
    if (count.type == GCT_CELL_NONE)
        return;
    if (count.value.u == 0)
        SAY(&writer, "sound", "Nothing keeps growing. What is alive went from {} to {}.",
            fact(&writer, GCT_PAGE_LEAKS, "first_bytes"),
            fact(&writer, GCT_PAGE_LEAKS, "last_bytes"));
    const struct gct_table *rows = table_of(&writer, GCT_PAGE_LEAKS, "rows");
    for (size_t row = 0; row < MIN(count.value.u, LISTED); row++) {
        struct gct_cell root = gct_table_cell(rows, row, "root");
        struct gct_cell site = gct_table_cell(rows, row, "site");
        bool is_doubtful = gct_table_cell(rows, row, "doubtful_bytes").value.u >
                           gct_table_cell(rows, row, "retained").value.u / 2;
        g_autofree char *words = g_strconcat(
            "Suspected leak: {} keeps growing. What it retains rose by {}, to {}.",
            root.type ? " It is held from {}." : " No recorded root holds it.",
            site.type ? " It is allocated in {}." : "",
            is_doubtful ? " Most of it is held only through doubtful references." : "", NULL);
        SAY(&writer, "warning", words, gct_table_cell(rows, row, "type"),
            gct_table_cell(rows, row, "growth"), gct_table_cell(rows, row, "retained"),
            root.type ? root : site, site);
    }
    if (count.value.u > 0)
        SAY(&writer, "plain",
            "Suspects in all: {}, from {} snapshots. A cache that is still filling looks the same.",
            count,
            GCT_CELL(COUNT, u, fact(&writer, GCT_PAGE_LEAKS, "shots_read").value.list->count));
}

static void tell_of_worst_pauses(const struct writer *writer, const gct_snapshots *snapshots)
{
    static const char *const others[] = {"", " The next took {}.", " The next took {} and {}."};
    const struct gct_table *rows = table_of(writer, GCT_PAGE_PAUSES, "rows");
    size_t count = MIN(gct_table_row_count(rows), G_N_ELEMENTS(others));
    struct gct_cell worst[G_N_ELEMENTS(others)] = {0};
    for (size_t row = 0; row < count; row++)
        worst[row] = gct_table_cell(rows, row, "duration_ns");
    g_autofree char *words =
        g_strdup_printf("The longest pause took {}, at {} (%s).%s",
                        gct_table_cell(rows, 0, "work").value.text, others[MAX(count, 1) - 1]);
    SAY(writer, worst[0].value.u >= LONG_PAUSE_NS ? "warning" : "plain", words, worst[0],
        gct_table_cell(rows, 0, "start_ns"), worst[1], worst[2]);

    uint64_t entry = gct_table_cell(rows, 0, "entry").value.u;
    uint64_t end_ns = gct_table_cell(rows, 0, "start_ns").value.u + worst[0].value.u;
    for (guint i = 0; i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        if (snapshot->pause_entry > entry && snapshot->time_ns < end_ns) {
            SAY(writer, "plain", "That pause includes the time to record snapshot {}.",
                GCT_CELL(ID, u, snapshot->number));
            break;
        }
    }
    struct gct_cell stop = gct_table_cell(rows, 0, "stop_ns");
    struct gct_cell wait = gct_table_cell(rows, 0, "recorder_wait_ns");
    if (stop.value.u > worst[0].value.u / 2)
        SAY(writer, "warning", "Of that pause, {} went on stopping the threads.", stop);
    if (wait.value.u > worst[0].value.u / 10)
        SAY(writer, "warning", "For {} of that pause, a thread was waiting for the recorder.",
            wait);
}

static void tell_of_pauses(struct writer writer, const gct_snapshots *snapshots)
{
    /* A pause that never ends may be the worst of all. */
    say_notices(&writer, "warning", writer.page->parts[GCT_PAGE_PAUSES]);
    struct gct_cell count = fact(&writer, GCT_PAGE_PAUSES, "pauses");
    if (count.value.u == 0)
        return;
    tell_of_worst_pauses(&writer, snapshots);
    writer.section = "pauses";
    struct gct_cell total = fact(&writer, GCT_PAGE_PAUSES, "total_ns");
    struct gct_cell share = fact(&writer, GCT_PAGE_PAUSES, "paused_fraction");
    const char *tone = share.value.f >= NOTABLE_SHARE ? "warning" : "plain";
    if (share.type == GCT_CELL_NONE)
        SAY(&writer, tone, "The program was paused for {} in all.", total);
    else if (count.value.u == 1)
        SAY(&writer, tone, "That was the only pause, and {} of the time.", share);
    else
        SAY(&writer, tone,
            "The program was paused {} times, for {} in all: {} of the time. The median pause "
            "took {}.",
            count, total, share, fact(&writer, GCT_PAGE_PAUSES, "p50_ns"));
    uint64_t shots = 0;
    for (guint i = 0; i < snapshots->list->len; i++)
        shots +=
            gct_snapshot_at(snapshots, i)->pause_entry < gct_snapshot_at(snapshots, i)->first_entry;
    if (shots > 1)
        SAY(&writer, "plain", "Those figures include the time to record {} snapshots.",
            GCT_CELL(COUNT, u, shots));
}

/* The table has a row for each type at a site, so its first row need not be the top site's. */
static void tell_of_sites(const struct writer *writer, const struct gct_table *rows)
{
    struct gct_counts sites;
    gct_counts_init(&sites);
    double all_bytes = 0;
    for (size_t row = 0; row < gct_table_row_count(rows); row++) {
        const char *site = gct_table_cell(rows, row, "site").value.text;
        uint64_t bytes = gct_table_cell(rows, row, "bytes").value.u;
        all_bytes += (double)bytes;
        if (bytes > 0 && strcmp(site, GCT_UNKNOWN_SITE) != 0)
            gct_counts_add(&sites, (struct gct_count){.where = site, .amount = bytes});
    }
    gct_counts_sort(&sites);
    for (guint i = 0; i < MIN(sites.all->len, LISTED); i++) {
        const struct gct_count *site = sites.all->pdata[i];
        double share = (double)site->amount / all_bytes;
        g_autofree char *words = g_strdup_printf(
            "%s {}, with %s{} ({}).", i == 0 ? "The top allocator is" : "Next is",
            fact(writer, GCT_PAGE_REPORT, "sites_estimated").value.u ? "about " : "");
        if (i == 0 || share >= NOTABLE_SHARE)
            SAY(writer, "plain", words, gct_text_cell(site->where),
                GCT_CELL(BYTES, u, site->amount), GCT_CELL(FRACTION, f, share));
    }
    gct_counts_clear(&sites);
}

static void tell_of_allocations(struct writer writer)
{
    const struct gct_table *types = table_of(&writer, GCT_PAGE_REPORT, "allocations");
    if (gct_table_row_count(types) == 0)
        return;
    SAY(&writer, "plain",
        fact(&writer, GCT_PAGE_REPORT, "estimated").value.u
            ? "The program allocated about {}, judging by samples. The top type is {}, with {}."
            : "The program allocated {}. The top type is {}, with {}.",
        fact(&writer, GCT_PAGE_REPORT, "allocated_bytes"), gct_table_cell(types, 0, "type"),
        gct_table_cell(types, 0, "share"));
    tell_of_sites(&writer, table_of(&writer, GCT_PAGE_REPORT, "allocation_sites"));
    if (g_ptr_array_find_with_equal_func(writer.page->parts[GCT_PAGE_REPORT]->notices,
                                         GCT_BATCH_NOTICE, g_str_equal, NULL))
        say_notice(&writer, "plain", GCT_BATCH_NOTICE);
}

static void tell_of_cpu(struct writer writer)
{
    const struct gct_table *rows = table_of(&writer, GCT_PAGE_REPORT, "cpu");
    if (gct_table_row_count(rows) > 0)
        SAY(&writer, "plain", "The busiest code is {}, with {} of the samples ({}).",
            gct_table_cell(rows, 0, "method"), gct_table_cell(rows, 0, "samples"),
            gct_table_cell(rows, 0, "share"));
}

static void tell_of_heap(struct writer writer)
{
    if (fact(&writer, GCT_PAGE_HEAP, "count").value.u == 0)
        return;
    struct gct_cell shot = fact(&writer, GCT_PAGE_HEAP, "shot");
    struct gct_cell bytes = fact(&writer, GCT_PAGE_HEAP, "bytes");
    const struct gct_table *types = table_of(&writer, GCT_PAGE_HEAP, "rows");
    if (fact(&writer, GCT_PAGE_HEAP, "complete").value.u)
        SAY(&writer, "plain", "Snapshot {} holds {}. The top type is {}, with {}.", shot, bytes,
            gct_table_cell(types, 0, "type"), gct_table_cell(types, 0, "share"));
    else
        SAY(&writer, "warning", "No snapshot is whole. Snapshot {} holds at least {}.", shot,
            bytes);
}

void gct_add_findings(const struct gct_subject *subject, const gct_snapshots *snapshots,
                      const struct gct_page *page)
{
    static const struct gct_column columns[GCT_FINDING_COLUMNS] = {{"tone", NULL}};
    struct writer writer = {.page = page,
                            .table = gct_result_add_table(page->parts[GCT_PAGE_FINDINGS],
                                                          (struct gct_column){"rows", "Findings"},
                                                          columns, G_N_ELEMENTS(columns))};
    tell_of_gaps(about(writer, "Trace", "trace"), subject);
    bool is_whole = gct_table_row_count(writer.table) == 0;
    tell_of_checks(about(writer, "Checks", "checks"));
    tell_of_leaks(about(writer, "Leaks", "leaks"));
    tell_of_pauses(about(writer, "Pauses", "timeline"), snapshots);
    tell_of_allocations(about(writer, "Allocations", "allocations"));
    tell_of_cpu(about(writer, "CPU", "cpu"));
    tell_of_heap(about(writer, "Heap", "heap"));
    writer = about(writer, "Trace", "trace");
    if (is_whole)
        SAY(&writer, "sound", "No loss or damage was found. Events read: {}.",
            fact(&writer, GCT_PAGE_INFO, "events"));
}
