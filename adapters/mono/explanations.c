/* Explains each pause: its cause, its sizes and its phases. This part passes Mono's events and the
 * lines of SGen's log to the three files that work those out, all after the world has restarted. */
#include "collector_lock.h"
#include "detach.h"
#include "module.h"
#include "pause_causes.h"
#include "pause_phases.h"
#include "pause_sizes.h"
#include "sgen_log.h"
#include "spare_page.h"

#include <mono/metadata/mono-gc.h>

static bool has_collected; /* in this pause; the collector's lock guards it */

static void on_line(const struct gct_mono_log_line *line)
{
    if (!gct_mono_is_recording())
        return;
    gct_mono_causes_note_line(line);
    gct_mono_sizes_note_line(line);
}

void gct_mono_watch_explanations(void)
{
    gct_mono_read_sgen_log(on_line);
}

void gct_mono_begin_explaining(void)
{
    gct_mono_find_collector_lock();
    if (gct_mono_uses_boehm())
        return;
    gct_mono_prepare_sizes((uint64_t)mono_gc_get_used_size());
    gct_mono_prepare_phases();
    gct_mono_prepare_spare_page();
}

void gct_mono_explanations_note_phase(MonoProfilerGCEvent phase, bool is_major, bool mode)
{
    switch (phase) {
    case MONO_GC_EVENT_PRE_STOP_WORLD:
        has_collected = false;
        gct_mono_offer_spare_page(gct_mono_keep_sgen_log_on());
        gct_mono_causes_begin_pause(is_major, mode);
        gct_mono_sizes_begin_pause();
        break;
    case MONO_GC_EVENT_START:
        has_collected = true;
        break;
    case MONO_GC_EVENT_END:
        has_collected = true;
        if (is_major)
            gct_mono_sizes_note_major_end();
        break;
    case MONO_GC_EVENT_POST_START_WORLD_UNLOCKED:
        gct_mono_offer_spare_page(false);
        if (has_collected)
            gct_mono_log_phases();
        gct_mono_causes_end_pause(has_collected);
        break;
    default:
        break;
    }
}
