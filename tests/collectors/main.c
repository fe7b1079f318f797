/* Runs a random program on one of several small collectors, with or without a seeded bug:
 *
 *     seeded-collectors COLLECTOR SEED SECTION walk|no-walk [BUG OPPORTUNITIES]
 *
 * It logs what docs/checking.md asks for, up to the section with that number. What is logged has no
 * effect on what happens. The bug lets so many opportunities pass, and strikes at the next. The
 * bugs' names are in the calls to `strikes`. The run then ends with the first damage or with the
 * next collection, and the program prints the truth as JSON. */
#include "audit.h"
#include "bugs.h"
#include "log.h"
#include "mutator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEPS 1200

unsigned completed_collections;

static const struct collector *find_collector(const char *name)
{
    static const struct collector *const all[] = {&dijkstra_collector, &steele_collector,
                                                  &snapshot_collector, &concurrent_collector,
                                                  &sticky_collector,   &promoting_collector,
                                                  &cheney_collector,   &sliding_collector,
                                                  &counting_collector, NULL};
    for (size_t i = 0; all[i]; i++) {
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    }
    return NULL;
}

static unsigned number(const char *text)
{
    return (unsigned)strtoul(text, NULL, 10);
}

static void run(const struct collector *collector)
{
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned collections = completed_collections;
        mutate();
        collector->work();
        bool has_collected = completed_collections > collections;
        if ((has_collected || strike.object) && audit_heap(collector)->count > 0)
            return;
        if (strike.object && completed_collections > strike.completed_collections)
            return;
    }
}

static void print_place(const struct object *object, const struct object *holder,
                        const struct slot *slot)
{
    printf("\"object\": %zu, \"holder\": %zu, \"slot\": %zu", (size_t)object, (size_t)holder,
           (size_t)slot);
}

static bool is_where_it_struck(const struct damage *damage)
{
    return damage->holder ? damage->holder->serial == strike.holder_serial
                          : damage->slot == strike.slot;
}

static void print_truth(const struct audit *audit)
{
    printf("{\"collections\": %u, \"has_struck\": %s, \"strike\": {", completed_collections,
           strike.object ? "true" : "false");
    print_place(strike.object, strike.holder, strike.slot);
    printf(", \"referents\": [");
    for (size_t i = 0; i < MAX_FIELDS; i++)
        printf("%s%zu", i > 0 ? ", " : "", (size_t)strike.referents[i]);
    printf("]}, \"damage\": [");
    for (size_t i = 0; i < audit->count; i++) {
        const struct damage *damage = &audit->damage[i];
        printf("%s{\"state\": \"%s\", \"is_where_it_struck\": %s, ", i > 0 ? ", " : "",
               damage->state, is_where_it_struck(damage) ? "true" : "false");
        print_place(damage->slot->value, damage->holder, damage->slot);
        printf("}");
    }
    printf("]}\n");
}

/* The program goes on to do what would crash a real one. */
static void use_damaged_references(const struct audit *audit)
{
    run_finalizers();
    for (size_t i = 0; i < audit->count; i++)
        log_use(audit->damage[i].slot->value);
}

int main(int count, char **words)
{
    const struct collector *collector = count == 5 || count == 7 ? find_collector(words[1]) : NULL;
    if (!collector) {
        fprintf(stderr, "usage: %s COLLECTOR SEED SECTION walk|no-walk [BUG OPPORTUNITIES]\n",
                words[0]);
        return 2;
    }
    if (count == 7)
        plant_bug(words[5], number(words[6]));
    seed_random(number(words[2]));
    start_log(collector, number(words[3]), strcmp(words[4], "walk") == 0, random_below(1U << 30));
    if (collector->start)
        collector->start();
    start_mutator(collector);

    run(collector);
    /* A healthy run may exit in the middle of a collection. */
    if (strike.object && collector->finish)
        collector->finish();
    const struct audit *audit = audit_heap(collector);
    print_truth(audit);
    use_damaged_references(audit);
    if (collector->destroy)
        collector->destroy();
    return 0;
}
