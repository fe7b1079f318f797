/* Detects a parallel collector by counting Mono's worker threads. A parallel collector starts one
 * for each processor, and any other collector starts at most one. Unlike reading the options, this
 * also works if the collector was chosen in a response file or by a program that embeds Mono. */
#include "workers.h"

#include "../common/pair_table.h"
#include "module.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORKER_NAME "SGen worker\n"
#define NAME_BYTES 32

static struct gct_pair_table earlier_threads;

static void read_name(uint64_t thread, char name[NAME_BYTES])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%llu/comm", (unsigned long long)thread);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(name, NAME_BYTES, file))
        *name = '\0';
    if (file)
        fclose(file);
}

/* Until a worker has named itself, it has the name of the thread that started it. */
static bool may_be_worker(uint64_t thread)
{
    char name[NAME_BYTES];
    char own_name[NAME_BYTES];
    read_name(thread, name);
    read_name(gct_thread_id(), own_name);
    return strcmp(name, WORKER_NAME) == 0 || strcmp(name, own_name) == 0;
}

/* Notes the threads that have started since the last call, and counts the workers among them. */
static size_t count_new_workers(void)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(threads));) {
        const struct gct_pair key = {strtoull(entry->d_name, NULL, 10), 0};
        if (key.first != 0 && gct_pair_table_get(&earlier_threads, key) == 0) {
            gct_pair_table_put(&earlier_threads, key, true);
            count += may_be_worker(key.first);
        }
    }
    closedir(threads);
    return count;
}

void gct_mono_note_earlier_threads(void)
{
    count_new_workers();
}

bool gct_mono_collector_is_parallel(void)
{
    size_t workers = count_new_workers();
    gct_pair_table_clear(&earlier_threads);
    /* Without /proc, or with only one processor, the count says nothing, so we check the options
     * too. */
    return workers > 1 || gct_mono_options_have("=simple-par") ||
           gct_mono_options_have("=marksweep-conc-par") ||
           gct_mono_options_have("mode=throughput") || gct_mono_options_have("mode=pause");
}
