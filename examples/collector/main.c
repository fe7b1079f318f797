/* Runs the workload on the collector. It prints the numbers of objects and collections, so that
 * they can be compared with a trace of the run. */
#include "workload.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const struct workload defaults = {.threads = 2, .steps = 100000, .seed = 1};

static _Noreturn void usage(FILE *stream, int status)
{
    fprintf(stream,
            "Usage: example-collector [--threads N] [--steps N] [--seed N]\n"
            "Runs a self-checking workload on a small generational collector.\n\n"
            "  --threads N  threads that allocate, up to %d (default %" PRIu64 ")\n"
            "  --steps N    work for each thread (default %" PRIu64 ")\n"
            "  --seed N     decides what each thread does (default %" PRIu64 ")\n\n"
            "To record it: gctrail record --level objects -- example-collector\n",
            WORKLOAD_MAX_THREADS, defaults.threads, defaults.steps, defaults.seed);
    exit(status);
}

static uint64_t parse_number(const char *text, uint64_t least, uint64_t most)
{
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most)
        errx(EXIT_USAGE, "'%s' is not a number from %" PRIu64 " to %" PRIu64, text, least, most);
    return number;
}

static struct workload parse_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"threads", required_argument, NULL, 't'},
        {"steps", required_argument, NULL, 'n'},
        {"seed", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct workload workload = defaults;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 't')
            workload.threads = parse_number(optarg, 1, WORKLOAD_MAX_THREADS);
        else if (option == 'n')
            workload.steps = parse_number(optarg, 0, UINT64_MAX);
        else if (option == 's')
            workload.seed = parse_number(optarg, 0, UINT64_MAX);
        else if (option == 'h')
            usage(stdout, EXIT_SUCCESS);
        else
            usage(stderr, EXIT_USAGE);
    }
    if (optind < argc)
        usage(stderr, EXIT_USAGE);
    return workload;
}

int main(int argc, char **argv)
{
    struct workload workload = parse_options(argc, argv);
    uint64_t made[VALUE_TYPES] = {0};
    gc_init(value_types, VALUE_TYPES);
    workload_run(&workload, made);

    for (size_t type = 0; type < VALUE_TYPES; type++)
        printf("allocated %s %" PRIu64 "\n", value_types[type].name, made[type]);
    printf("collections minor %" PRId64 "\n", gc_collection_count(GC_YOUNG));
    printf("collections major %" PRId64 "\n", gc_collection_count(GC_OLD));
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
