/* The program that runs on every collector. It makes random changes to a small graph. */
#ifndef COLLECTORS_MUTATOR_H
#define COLLECTORS_MUTATOR_H

#include "collector.h"

#define STRINGS 16 /* how many different strings it interns */

void seed_random(uint64_t seed);
uint32_t random_below(uint32_t limit);

void start_mutator(const struct collector *chosen);
void mutate(void);
void run_finalizers(void);

#endif
