/* The tables of what each kind and each name of a phase stands for. */
#include "analyze/culprits/phase_work.h"

enum gct_phase_work gct_work_of_phase(const struct gct_phase *phase)
{
    static const enum gct_phase_work of_kind[GCT_PHASE_KINDS] = {
        [GCT_PHASE_STOP] = GCT_HANDLING_THREADS,
        [GCT_PHASE_MARK] = GCT_TRACING,
        [GCT_PHASE_SCAN_MAJOR_CARDS] = GCT_SCANNING_REMEMBERED_SET,
        [GCT_PHASE_SCAN_LARGE_OBJECT_CARDS] = GCT_SCANNING_REMEMBERED_SET,
        [GCT_PHASE_FINISH_GRAY_STACK] = GCT_TRACING,
        [GCT_PHASE_RECLAIM] = GCT_SWEEPING,
        [GCT_PHASE_SWEEP] = GCT_SWEEPING,
        [GCT_PHASE_SNAPSHOT] = GCT_RECORDING,
        [GCT_PHASE_RESTART] = GCT_HANDLING_THREADS,
    };
    static const char *const names[GCT_PHASE_WORKS] = {
        [GCT_TRACING] = "tracing",
        [GCT_SCANNING_ROOTS] = "roots",
        [GCT_SCANNING_REMEMBERED_SET] = "remembered set",
        [GCT_PINNING] = "pinning",
        [GCT_RESETTING_NURSERY] = "nursery reset",
        [GCT_SWEEPING] = "sweeping",
    };
    for (enum gct_phase_work work = 0; phase->name && work < GCT_PHASE_WORKS; work++)
        if (g_strcmp0(names[work], phase->name) == 0)
            return work;
    return of_kind[phase->kind];
}
