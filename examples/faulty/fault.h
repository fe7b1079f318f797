/* Decides where the faulty build of the example collector goes wrong. */
#ifndef EXAMPLE_FAULT_H
#define EXAMPLE_FAULT_H

#include <stdbool.h>

/* Call this wherever the fault `name` could affect `victim`. The variable FAULT chooses one fault,
 * as NAME or NAME:SEED. The function returns true only once, at the Nth call for that fault, and
 * then prints the name and the victim's address. N is derived from the seed, and is at most
 * `rarity`. */
bool fault(const char *name, unsigned rarity, const void *victim);

#endif
