/* Holds the binaries that no trace is using; see binary_cache.h. */
#include "symbols/binary_cache.h"

#include <pthread.h>

struct idle_binary {
    gct_binary *binary;
    uint64_t trace; /* the number of the last one that used it */
};

struct gct_binary_cache {
    pthread_mutex_t lock;
    GArray *idle; /* of struct idle_binary, the oldest first */
    uint64_t latest_trace;
    unsigned kept_traces;
    GPtrArray *offered; /* of paths */
};

gct_binary_cache *gct_binary_cache_new(unsigned traces)
{
    gct_binary_cache *cache = g_new0(gct_binary_cache, 1);
    pthread_mutex_init(&cache->lock, NULL);
    cache->idle = g_array_new(FALSE, FALSE, sizeof(struct idle_binary));
    cache->offered = g_ptr_array_new_with_free_func(g_free);
    cache->kept_traces = traces;
    return cache;
}

static const struct idle_binary *idle_at(const gct_binary_cache *cache, guint index)
{
    return &g_array_index(cache->idle, struct idle_binary, index);
}

void gct_binary_cache_free(gct_binary_cache *cache)
{
    for (guint i = 0; i < cache->idle->len; i++)
        gct_binary_close(idle_at(cache, i)->binary);
    g_array_unref(cache->idle);
    g_ptr_array_unref(cache->offered);
    pthread_mutex_destroy(&cache->lock);
    g_free(cache);
}

void gct_binary_cache_offer(gct_binary_cache *cache, int fd)
{
    g_ptr_array_add(cache->offered, g_strdup_printf("/proc/self/fd/%d", fd));
}

gct_binary *gct_binary_cache_open_offered(const gct_binary_cache *cache,
                                          const struct gct_mapping *mapping)
{
    return gct_binary_open_any(mapping, cache->offered);
}

gct_binary *gct_binary_cache_take(gct_binary_cache *cache, const struct gct_mapping *mapping)
{
    gct_binary *binary = NULL;
    pthread_mutex_lock(&cache->lock);
    for (guint i = cache->idle->len; !binary && i-- > 0;) {
        if (gct_binary_is_file_of(idle_at(cache, i)->binary, mapping) &&
            !gct_binary_is_stale(idle_at(cache, i)->binary)) {
            binary = idle_at(cache, i)->binary;
            g_array_remove_index(cache->idle, i);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return binary;
}

void gct_binary_cache_put(gct_binary_cache *cache, const GPtrArray *binaries)
{
    if (binaries->len == 0)
        return;
    pthread_mutex_lock(&cache->lock);
    uint64_t trace = ++cache->latest_trace;
    for (guint i = 0; i < binaries->len; i++)
        g_array_append_vals(cache->idle, &(struct idle_binary){binaries->pdata[i], trace}, 1);
    guint old = 0;
    while (old < cache->idle->len && trace - idle_at(cache, old)->trace >= cache->kept_traces)
        gct_binary_close(idle_at(cache, old++)->binary);
    g_array_remove_range(cache->idle, 0, old);
    pthread_mutex_unlock(&cache->lock);
}
