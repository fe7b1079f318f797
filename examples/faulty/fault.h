/* Decides where the faulty build of the example collector goes wrong. */
#ifndef EXAMPLE_FAULT_H
#define EXAMPLE_FAULT_H

#include <stdbool.h>

/* Call it wherever the named fault could strike `victim`. It is true once: at the Nth call for the
 * fault that the variable FAULT names, as NAME or NAME:SEED. N follows from the seed, and is at
 * most `rarity`. It then prints the name and the victim's address. */
bool fault(const char *name, unsigned rarity, const void *victim);

#endif
