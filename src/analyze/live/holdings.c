/* Reads the rows at the checks of the samples, and chooses between their two histories. */
#include "analyze/live/holdings.h"

#include "base/rounding.h"
#include "trace/times.h"

#include <gctrail/record.h>

/* A longer time without a sample counts as only this much busy time. */
#define MAX_BUSY_GAP_NS GCT_NS_PER_S
/* To end a row's growth, the whole program must idle this many times as long as the row alone. */
#define IDLE_DIVISOR 10U

/* A row promotes garbage if a full check finds this share of its unproven bytes dead. With fewer
 * unproven bytes than these, the check says nothing about that. */
#define GARBAGE_SHARE 0.25
#define MIN_UNPROVEN_BYTES (3.0 * GCT_SAMPLE_BYTES)

struct history {
    struct gct_marks marks;
    uint64_t marked_horizon; /* the last mark counted the samples that were born before this */
    /* The latest check that belongs in this history, if it has no mark yet. */
    bool is_pending;
    uint64_t horizon;
    uint64_t time_ns;
    uint64_t busy_ns;
};

struct gct_holdings {
    gct_rows *rows;
    gct_sample_stream *stream;
    struct history histories[GCT_HISTORIES];
    uint64_t restarts;
    uint64_t last_sample_ns;
    uint64_t busy_ns;
    bool has_check;
    bool follows_partial_check;
};

static void count_sample(void *state, const struct gct_held_sample *sample)
{
    gct_holdings *holdings = state;
    struct gct_row *row = gct_rows_add_held(holdings->rows, sample);
    for (unsigned i = sample->is_proven ? GCT_LIVE_HISTORY : GCT_HELD_HISTORY; i < GCT_HISTORIES;
         i++) {
        gct_add_amount(&row->holdings[i].amount, sample->amount);
        if (sample->born >= holdings->histories[i].marked_horizon)
            row->holdings[i].new_variance += sample->amount.variance;
    }
    row->most_held_bytes = MAX(row->most_held_bytes, row->holdings[GCT_HELD_HISTORY].amount.bytes);
}

static const GPtrArray *count_samples(gct_holdings *holdings)
{
    const GPtrArray *list = gct_rows_list(holdings->rows);
    for (guint i = 0; i < list->len; i++) {
        struct gct_row *row = list->pdata[i];
        memset(row->holdings, 0, sizeof row->holdings);
    }
    gct_rows_forget_held(holdings->rows);
    gct_for_each_held_sample(gct_stream_tracker(holdings->stream), count_sample, holdings);
    return list;
}

static double bytes_of(const struct gct_row *row, enum gct_history history)
{
    return row->holdings[history].amount.bytes;
}

/* The samples must have been counted since the history's last mark. */
static void add_mark(gct_holdings *holdings, const GPtrArray *list, enum gct_history which)
{
    struct history *history = &holdings->histories[which];
    struct gct_mark_change change =
        gct_marks_add(&history->marks, history->time_ns, history->busy_ns);
    history->marked_horizon = history->horizon;
    history->is_pending = false;
    for (guint i = 0; i < list->len; i++) {
        struct gct_row *row = list->pdata[i];
        if (!row->readings[which] && bytes_of(row, which) > 0)
            row->readings[which] = g_new0(struct gct_readings, 1);
        if (row->readings[which])
            gct_readings_add(row->readings[which], change, row->holdings[which].amount,
                             row->holdings[which].new_variance);
    }
}

static void count_and_mark(gct_holdings *holdings)
{
    const GPtrArray *list = count_samples(holdings);
    for (unsigned i = 0; i < GCT_HISTORIES; i++)
        if (holdings->histories[i].is_pending)
            add_mark(holdings, list, i);
}

static void on_allocation(void *state, uint64_t time_ns)
{
    gct_holdings *holdings = state;
    holdings->busy_ns += MIN(gct_time_between(holdings->last_sample_ns, time_ns), MAX_BUSY_GAP_NS);
    holdings->last_sample_ns = MAX(holdings->last_sample_ns, time_ns);
}

static bool may_find_garbage(const gct_holdings *holdings, const struct gct_event *check)
{
    return holdings->follows_partial_check && check->as.sample_check.proven != 0;
}

static void before_check(void *state, const struct gct_event *check)
{
    gct_holdings *holdings = state;
    if (!may_find_garbage(holdings, check))
        return;
    const GPtrArray *list = count_samples(holdings);
    for (guint i = 0; i < list->len; i++) {
        struct gct_row *row = list->pdata[i];
        row->bytes_at_risk = bytes_of(row, GCT_HELD_HISTORY);
        row->unproven_bytes = row->bytes_at_risk - bytes_of(row, GCT_LIVE_HISTORY);
    }
}

static void take_out_of_risk(void *state, const struct gct_held_sample *sample)
{
    gct_holdings *holdings = state;
    if (sample->born < holdings->histories[GCT_HELD_HISTORY].horizon)
        gct_rows_add_held(holdings->rows, sample)->bytes_at_risk -= sample->amount.bytes;
}

static void find_garbage(gct_holdings *holdings)
{
    gct_for_each_held_sample(gct_stream_tracker(holdings->stream), take_out_of_risk, holdings);
    const GPtrArray *list = gct_rows_list(holdings->rows);
    for (guint i = 0; i < list->len; i++) {
        struct gct_row *row = list->pdata[i];
        if (row->unproven_bytes >= MIN_UNPROVEN_BYTES)
            row->promotes_garbage = row->bytes_at_risk > GARBAGE_SHARE * row->unproven_bytes;
    }
}

static void forget_histories(gct_holdings *holdings)
{
    memset(holdings->histories, 0, sizeof holdings->histories);
    const GPtrArray *list = gct_rows_list(holdings->rows);
    for (guint i = 0; i < list->len; i++)
        for (unsigned k = 0; k < GCT_HISTORIES; k++)
            g_clear_pointer(&((struct gct_row *)list->pdata[i])->readings[k], g_free);
}

static void after_check(void *state, const struct gct_event *check)
{
    gct_holdings *holdings = state;
    const struct gct_sample_check_fields *fields = &check->as.sample_check;
    uint64_t restarts = gct_sample_tracker_restarts(gct_stream_tracker(holdings->stream));
    if (restarts != holdings->restarts)
        forget_histories(holdings);
    else if (may_find_garbage(holdings, check))
        find_garbage(holdings);
    holdings->restarts = restarts;
    holdings->has_check = true;
    holdings->follows_partial_check = fields->proven == 0;
    bool is_due = false;
    for (unsigned i = fields->proven ? GCT_LIVE_HISTORY : GCT_HELD_HISTORY; i < GCT_HISTORIES;
         i++) {
        struct history *history = &holdings->histories[i];
        history->is_pending = true;
        history->horizon = i == GCT_LIVE_HISTORY ? fields->proven : fields->clock;
        history->time_ns = check->time_ns;
        history->busy_ns = holdings->busy_ns;
        is_due |= gct_is_mark_due(&history->marks, check->time_ns);
    }
    if (is_due)
        count_and_mark(holdings);
}

gct_holdings *gct_holdings_new(const struct gct_context *context, gct_rows *rows,
                               const gct_pauses *pauses, gct_filter *filter)
{
    gct_holdings *holdings = g_new0(gct_holdings, 1);
    holdings->rows = rows;
    struct gct_sample_observer observer = {on_allocation, before_check, after_check, holdings};
    holdings->stream = gct_sample_stream_new(context, pauses, observer, filter);
    return holdings;
}

void gct_holdings_free(gct_holdings *holdings)
{
    gct_sample_stream_free(holdings->stream);
    g_free(holdings);
}

gct_sample_stream *gct_holdings_stream(const gct_holdings *holdings)
{
    return holdings->stream;
}

static void add_if_late(void *state, const struct gct_held_sample *sample)
{
    gct_holdings *holdings = state;
    if (sample->born >= holdings->histories[GCT_HELD_HISTORY].horizon)
        gct_rows_add_held(holdings->rows, sample)->least_held_bytes += sample->amount.bytes;
}

/* What dies in the teardown may have been held until the program's work was done. So the last
 * check can prove bytes to be live, but takes none from those that are held. */
void gct_holdings_end(gct_holdings *holdings)
{
    gct_sample_stream_end_work(holdings->stream);
    count_and_mark(holdings);
    const GPtrArray *list = gct_rows_list(holdings->rows);
    for (guint i = 0; i < list->len; i++) {
        struct gct_row *row = list->pdata[i];
        row->least_held_bytes = bytes_of(row, GCT_HELD_HISTORY);
    }
    gct_sample_stream_end(holdings->stream);
    gct_for_each_held_sample(gct_stream_tracker(holdings->stream), add_if_late, holdings);
    holdings->has_check |= gct_stream_survivors(holdings->stream)->knows_live;
}

bool gct_holdings_update(gct_holdings *holdings)
{
    count_and_mark(holdings);
    return holdings->has_check;
}

uint64_t gct_known_live_bytes(const gct_holdings *holdings, const struct gct_fates *fates)
{
    return gct_knows_live(gct_stream_survivors(holdings->stream), fates)
               ? gct_rounded(fates->live.bytes)
               : GCT_LIVE_UNKNOWN;
}

static struct gct_fates fates_of(const gct_holdings *holdings, const struct gct_row *row)
{
    double held = MAX(bytes_of(row, GCT_HELD_HISTORY), row->least_held_bytes);
    double live = bytes_of(row, GCT_LIVE_HISTORY);
    double allocated = (double)row->allocated_bytes;
    /* Otherwise the samples may stand for allocations that the row has not had. */
    bool has_every_birth =
        holdings->restarts == 0 && allocated > 0 &&
        gct_joins_samples_to_births(gct_stream_survivors(holdings->stream)->context);
    struct gct_fates fates = {.allocated.bytes = has_every_birth ? allocated : MAX(allocated, held),
                              .survived.bytes = held,
                              .live.bytes = live,
                              .unproven.bytes = held - live};
    gct_cap_fates(&fates);
    /* Without a full collection, `survivors` knows the live bytes only if nothing ever survived. */
    fates.survived.bytes = MAX(fates.survived.bytes, row->most_held_bytes);
    return fates;
}

static struct gct_rise rise_of(const gct_holdings *holdings, const struct gct_row *row,
                               enum gct_history which, uint64_t now_ns)
{
    if (!row->readings[which])
        return (struct gct_rise){0};
    struct gct_rise rise =
        gct_lasting_rise(&holdings->histories[which].marks, row->readings[which]);
    /* No collection need come after a table has been filled, but its row then stops allocating. */
    uint64_t quiet_ns = gct_time_between(row->last_allocation_ns, holdings->last_sample_ns) +
                        gct_time_between(holdings->last_sample_ns, now_ns) / IDLE_DIVISOR;
    /* A collection in an idle program makes the window longer, but not the time of growth. */
    uint64_t length_ns =
        gct_time_between(rise.first_ns, MIN(rise.last_ns, holdings->last_sample_ns));
    /* A buffer that doubles waits for each step as long as for all the earlier ones. */
    return quiet_ns <= (rise.is_in_steps ? length_ns : length_ns / 2) ? rise : (struct gct_rise){0};
}

/* The last full check may be long ago. If the held bytes have not kept up even half the pace since
 * then, the live bytes cannot have either. Steps have no even pace to keep up. */
static bool has_stalled(const gct_holdings *holdings, const struct gct_row *row,
                        struct gct_rise rise)
{
    double length_ns = (double)gct_time_between(rise.first_ns, rise.last_ns);
    double since_ns = (double)gct_time_between(holdings->histories[GCT_LIVE_HISTORY].busy_ns,
                                               holdings->histories[GCT_HELD_HISTORY].busy_ns);
    double gain =
        MAX(bytes_of(row, GCT_HELD_HISTORY), row->least_held_bytes) - rise.from_bytes - rise.bytes;
    return !rise.is_in_steps && since_ns > length_ns / 4 &&
           gain * length_ns < rise.bytes * since_ns / 2;
}

struct gct_fates gct_holdings_show(const gct_holdings *holdings, const struct gct_row *row,
                                   uint64_t now_ns, struct gct_live_row *shown)
{
    struct gct_fates fates = fates_of(holdings, row);
    double live = bytes_of(row, GCT_LIVE_HISTORY);
    shown->held_bytes = gct_rounded(fates.live.bytes + fates.unproven.bytes);
    shown->live_bytes = gct_known_live_bytes(holdings, &fates);
    struct gct_rise rise = rise_of(holdings, row, GCT_LIVE_HISTORY, now_ns);
    shown->is_growth_proven = rise.bytes > 0 && !has_stalled(holdings, row, rise);
    if (!shown->is_growth_proven) {
        rise = row->promotes_garbage ? (struct gct_rise){0}
                                     : rise_of(holdings, row, GCT_HELD_HISTORY, now_ns);
        shown->is_growth_proven =
            rise.bytes > 0 && live - rise.from_bytes >= MAX(rise.bytes / 2, rise.noise_bytes);
    }
    shown->growth_bytes = MIN(gct_rounded(rise.bytes), shown->held_bytes);
    shown->growth_ns = gct_time_between(rise.first_ns, rise.last_ns);
    return fates;
}
