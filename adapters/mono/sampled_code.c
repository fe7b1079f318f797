/* Remembers the code that CPU samples find, and names it later; see sampled_code.h. */
#include "sampled_code.h"

#include "../common/own_work.h"
#include "module.h"

#include <stdatomic.h>
#include <stdlib.h>

#define SLOT_BITS 16
#define SLOTS (1U << SLOT_BITS)
#define MAX_PROBES 64U

/* A thread takes a slot for good with a compare-and-swap on `code`, and then fills in the rest. */
struct slot {
    void *_Atomic code;
    MonoMethod *_Atomic method; /* NULL if the walk found none, in which case `code` is the id */
    _Atomic bool is_filled;
    struct slot *next_unnamed;
};

static struct slot *slots;
static struct slot *_Atomic unnamed;

bool gct_mono_prepare_sampled_code(void)
{
    slots = calloc(SLOTS, sizeof *slots);
    return slots != NULL;
}

static void fill(struct slot *slot, MonoMethod *method)
{
    atomic_store(&slot->method, method);
    atomic_store(&slot->is_filled, true);
    slot->next_unnamed = atomic_load(&unnamed);
    while (!atomic_compare_exchange_weak(&unnamed, &slot->next_unnamed, slot))
        continue;
    /* Wake the finalizer thread only for code without a method. A method that the walk found almost
     * always has its name already, and can wait until that thread next runs. This call only posts a
     * semaphore, so it is safe in a signal handler. */
    if (!method)
        mono_gc_finalize_notify();
}

uint64_t gct_mono_sampled_method(MonoMethod *method, MonoDomain *domain, void *code)
{
    uint64_t id = method ? (uintptr_t)method : (uintptr_t)code;
    /* Other domains have no precompiled code, and their code may be unloaded before we name it. */
    if (domain != mono_get_root_domain())
        return id;
    size_t first = (size_t)((uintptr_t)code * 0x9e3779b97f4a7c15ULL >> (64 - SLOT_BITS));
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct slot *slot = &slots[(first + probe) % SLOTS];
        void *there = atomic_load(&slot->code);
        if (!there && atomic_compare_exchange_strong(&slot->code, &there, code)) {
            fill(slot, method);
            return id;
        }
        /* Once the code has been named, the walk finds its method too. We keep the first id even
         * so, so that all samples of the method have the same one. */
        if (there == code)
            return atomic_load(&slot->is_filled) && !atomic_load(&slot->method) ? (uintptr_t)code
                                                                                : id;
    }
    return id;
}

static void name(const struct slot *slot)
{
    void *code = atomic_load(&slot->code);
    MonoMethod *method = atomic_load(&slot->method);
    if (method && gct_mono_code_is_named(method, code))
        return;
    /* A method without a token is a wrapper. That may be a dynamic method, whose code can be freed
     * at any time, so we do not look at the code. */
    if (method && mono_method_get_token(method) == 0) {
        gct_mono_name_method(method, method);
        return;
    }
    MonoJitInfo *found = mono_jit_info_table_find(mono_get_root_domain(), code);
    if (!found)
        return;
    gct_mono_name_code(found);
    gct_mono_name_method(method ? (const void *)method : code, mono_jit_info_get_method(found));
}

void gct_mono_name_sampled_code(void)
{
    GCT_OWN_WORK;
    for (const struct slot *slot = atomic_exchange(&unnamed, NULL); slot; slot = slot->next_unnamed)
        name(slot);
}
