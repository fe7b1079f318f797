/* The table of the images' symbols; see image_symbols.h. */
#include "image_symbols.h"

#include "../common/pair_table.h"
#include "roles.h"

#include <gctrail/missing_names.h>
#include <gctrail/record.h>
#include <gctrail/site_rank.h>
#include <pthread.h>
#include <unistd.h>

/* A size limit never removes names, and a program may write and load any number of assemblies. */
#define LIMIT_BYTES_PER_REPORT 2048U

/* An image's entry is its symbols, or one of these. */
enum { NOT_SEEN, UNLOADED, NO_SYMBOLS };

/* Guards the tables. A thread that holds it never calls Mono. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gct_pair_table images;
static struct gct_pair_table reported; /* by the hash of the path */
static uint64_t report_budget;

static uint64_t entry_of(const MonoImage *image)
{
    return gct_pair_table_get(&images, (struct gct_pair){(uintptr_t)image, 0});
}

static void set_entry(const MonoImage *image, uint64_t entry)
{
    gct_pair_table_put(&images, (struct gct_pair){(uintptr_t)image, 0}, entry);
}

static gct_mono_symbols *symbols_in(uint64_t entry)
{
    return entry > NO_SYMBOLS ? (gct_mono_symbols *)(uintptr_t)entry : NULL;
}

/* A program may load the same assembly again and again, and the trace needs to say this once. */
static void report_missing_symbols(const char *path, const char *package)
{
    struct gct_pair hash = {0};
    for (const char *next = path; *next; next++)
        hash.first = (hash.first ^ (uint8_t)*next) * 0x100000001b3ULL;
    if (gct_pair_table_get(&reported, hash) != 0 || reported.count >= report_budget)
        return;
    gct_pair_table_put(&reported, hash, true);
    gct_emit_missing_names(path, GCT_MISSING_ASSEMBLY_LINES, package);
}

/* An image that was made or loaded in memory has a name, but no file. */
static const char *path_of(MonoImage *image)
{
    const char *path = mono_image_is_dynamic(image) ? NULL : mono_image_get_filename(image);
    return path && *path == '/' && access(path, F_OK) == 0 ? path : NULL;
}

/* Debian has the symbols of all of Mono's own assemblies in one package. */
static const char *package_of_symbols(MonoImage *image)
{
    return gct_mono_is_shipped_with_mono(image) &&
                   gct_name_has_prefix(mono_image_get_filename(image), "/usr/lib/") &&
                   access("/var/lib/dpkg/info/mono-runtime.list", F_OK) == 0
               ? "mono-dbg"
               : "";
}

static gct_mono_symbols *load_symbols(MonoImage *image)
{
    const char *path = path_of(image);
    gct_mono_symbols *loaded = path ? gct_mono_open_symbols(image) : NULL;
    const char *package = path && !loaded ? package_of_symbols(image) : "";
    pthread_mutex_lock(&lock);
    /* Another thread may have loaded them meanwhile. */
    if (entry_of(image) < NO_SYMBOLS)
        set_entry(image, loaded ? (uintptr_t)loaded : NO_SYMBOLS);
    gct_mono_symbols *symbols = symbols_in(entry_of(image));
    if (path && !symbols)
        report_missing_symbols(path, package);
    pthread_mutex_unlock(&lock);
    if (loaded != symbols)
        gct_mono_close_symbols(loaded);
    return symbols;
}

gct_mono_symbols *gct_mono_symbols_of(MonoImage *image)
{
    pthread_mutex_lock(&lock);
    uint64_t entry = entry_of(image);
    pthread_mutex_unlock(&lock);
    return entry >= NO_SYMBOLS ? symbols_in(entry) : load_symbols(image);
}

gct_mono_symbols *gct_mono_take_symbols(MonoImage *image)
{
    pthread_mutex_lock(&lock);
    uint64_t entry = entry_of(image);
    if (entry != NOT_SEEN)
        set_entry(image, UNLOADED);
    pthread_mutex_unlock(&lock);
    return symbols_in(entry);
}

/* Another thread may have been changing a table at the fork, so their memory is not freed. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    images = reported = (struct gct_pair_table){0};
}

void gct_mono_prepare_image_symbols(uint64_t limit)
{
    report_budget = limit > 0 ? limit / LIMIT_BYTES_PER_REPORT : UINT64_MAX;
    pthread_atfork(NULL, NULL, after_fork_in_child);
}
