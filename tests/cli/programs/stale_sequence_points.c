/* Gives the Mono module's reader of sequence points tables that lead to unreadable memory, as a
 * freed table may. It prints how many points each has. */
#include "../../../adapters/mono/sequence_points.c" /* NOLINT(bugprone-suspicious-include) */

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void *mono_jit_info_get_code_start(MonoJitInfo *ji)
{
    return ((struct jit_info *)ji)->code_start;
}

int mono_jit_info_get_code_size(MonoJitInfo *ji)
{
    return ((struct jit_info *)ji)->code_size;
}

static void print_count(const uint8_t *table)
{
    struct jit_info info = {.code_size = 100, .sequence_points = table};
    size_t count = 0;
    free(gct_mono_read_sequence_points((MonoJitInfo *)&info, 100, &count));
    printf("%zu ", count);
}

static void print_count_by_pointer(const uint8_t *data)
{
    uint8_t table[1 + sizeof data] = {4 << FLAG_BITS};
    memcpy(table + 1, &data, sizeof data);
    print_count(table);
}

int main(void)
{
    size_t page = (size_t)getpagesize();
    uint8_t *end = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    end += page;
    mprotect(end, page, PROT_NONE);
    const uint8_t table[] = {4 << FLAG_BITS | DATA_FOLLOWS, 2, 2, 2, 2};
    print_count(memcpy(end - sizeof table, table, sizeof table));
    print_count_by_pointer(end - 4);
    print_count_by_pointer(end - 2);
    print_count_by_pointer(end);
    print_count(memcpy(end - 3, table, 3));
    print_count(end);
    return 0;
}
