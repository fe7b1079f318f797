/* The native code that workloads/followed.cs calls. */
#include <mono/metadata/object.h>
#include <mono/metadata/profiler.h>
#include <mono/metadata/sgen-bridge.h>

#define HANDLES 2000

#pragma GCC visibility push(default)
void register_bridge(void);
void take_handles_at_unload(uint32_t handle);
int count_intact_handles(void);
#pragma GCC visibility pop

static uint32_t target;
static uint32_t handles[HANDLES];

static MonoGCBridgeObjectKind kind_of(MonoClass *class)
{
    (void)class;
    return GC_BRIDGE_TRANSPARENT_CLASS;
}

static mono_bool is_bridged(MonoObject *object)
{
    (void)object;
    return 0;
}

static void cross(int count, MonoGCBridgeSCC **components, int links, MonoGCBridgeXRef *references)
{
    (void)count, (void)components, (void)links, (void)references;
}

/* Registers a bridge with SGen, as a program does that shares objects with Java. No object belongs
 * to this one. */
void register_bridge(void)
{
    MonoGCBridgeCallbacks callbacks = {SGEN_BRIDGE_VERSION, kind_of, is_bridged, cross};
    mono_gc_register_bridge_callbacks(&callbacks);
}

static void on_unloaded(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler, (void)domain;
    for (int i = 0; i < HANDLES; i++)
        handles[i] = mono_gchandle_new_weakref(mono_gchandle_get_target(target), 1);
}

/* Takes every number that the next unload frees, before the collection that follows it. Another
 * thread of a program could do that by chance. */
void take_handles_at_unload(uint32_t handle)
{
    target = handle;
    mono_profiler_set_domain_unloaded_callback(mono_profiler_create(NULL), on_unloaded);
}

int count_intact_handles(void)
{
    int intact = 0;
    for (int i = 0; i < HANDLES; i++)
        intact += mono_gchandle_get_target(handles[i]) == mono_gchandle_get_target(target);
    return intact;
}
