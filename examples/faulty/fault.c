/* Reads the variable FAULT, and triggers the fault that it names; see fault.h. */
#include "fault.h"

#include "../collector/values.h"

#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char chosen[32];
static uint64_t luck;
static atomic_uint occasions;

__attribute__((constructor)) static void choose_fault(void)
{
    const char *setting = getenv("FAULT");
    if (!setting)
        return;
    size_t length = strcspn(setting, ":");
    char word[sizeof chosen + 2];
    snprintf(chosen, sizeof chosen, "%.*s", (int)length, setting);
    snprintf(word, sizeof word, " %s ", chosen);
    if (!strstr(" " FAULT_NAMES " ", word))
        errx(2, "FAULT takes NAME or NAME:SEED, with one of these names: " FAULT_NAMES);
    struct maker dice = {.random = setting[length] ? strtoull(setting + length + 1, NULL, 10) : 1};
    luck = random_bits(&dice);
}

bool fault(const char *name, unsigned rarity, const void *victim)
{
    if (strcmp(name, chosen) != 0 || atomic_fetch_add(&occasions, 1) != luck % rarity)
        return false;
    fprintf(stderr, "faulty-collector: %s strikes %p\n", name, victim);
    return true;
}
