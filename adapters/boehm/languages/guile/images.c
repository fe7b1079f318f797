/* Learns of images from the roots that Guile registers, since its own list of them is private and
 * has a lock. Guile's linker puts the table of sections directly after the writable data, so the
 * end of that range leads to the whole image. */
#include "images.h"

#include "../reading.h"
#include "layout.h"

#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SECTIONS 64U
#define EVALUATOR "ice-9/eval.scm"

/* The list is a skip list in order of address, to which nodes are only ever added. */
#define LEVELS 12U

struct node {
    struct node *_Atomic next[LEVELS];
    struct gct_guile_image image;
};

static struct node head;

/* The image that was last found in each region. It saves a third of the time of a deep walk. */
#define REGION_BYTES (1U << 16)
#define RECENT_IMAGES 512U
static struct gct_guile_image *_Atomic recent[RECENT_IMAGES];

static _Atomic uint32_t node_count;
static _Atomic bool has_program_code;

/* Returns the start of the image whose table of sections has an entry for this data, or 0. */
static uintptr_t find_start(struct gct_readable_range *known, uintptr_t table, uintptr_t data,
                            size_t data_size)
{
    ElfW(Shdr) section;
    for (size_t i = 0; i < MAX_SECTIONS; i++) {
        if (!gct_language_read(known, table + i * sizeof section, &section, sizeof section))
            break;
        if (section.sh_flags == (SHF_WRITE | SHF_ALLOC) && section.sh_size == data_size)
            return data - section.sh_offset;
    }
    return 0;
}

static struct gct_guile_section contents_of(uintptr_t start, const ElfW(Shdr) * section)
{
    return (struct gct_guile_section){(const uint8_t *)(start + section->sh_offset),
                                      section->sh_size};
}

static struct gct_guile_section section_named(const ElfW(Ehdr) * header, const char *name)
{
    uintptr_t start = (uintptr_t)header;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(start + header->e_shoff);
    struct gct_guile_section names = contents_of(start, &sections[header->e_shstrndx]);
    size_t size = strlen(name) + 1;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (size <= names.size && sections[i].sh_name <= names.size - size &&
            memcmp(names.bytes + sections[i].sh_name, name, size) == 0)
            return contents_of(start, &sections[i]);
    return (struct gct_guile_section){0};
}

static uintptr_t find_initialiser(const ElfW(Ehdr) * header)
{
    struct gct_guile_section dynamic = section_named(header, ".dynamic");
    ElfW(Dyn) entry;
    for (size_t at = 0; at + sizeof entry <= dynamic.size; at += sizeof entry) {
        memcpy(&entry, dynamic.bytes + at, sizeof entry);
        if (entry.d_tag == DT_INIT)
            return (uintptr_t)header + entry.d_un.d_ptr;
    }
    return 0;
}

/* Returns 0 if a section is not readable, as in a file that was cut short. */
static size_t size_of(struct gct_readable_range *known, uintptr_t start, const ElfW(Ehdr) * header)
{
    size_t size = 0;
    for (size_t i = 0; i < header->e_shnum; i++) {
        ElfW(Shdr) section;
        uint8_t last;
        if (!gct_language_read(known, start + header->e_shoff + i * sizeof section, &section,
                               sizeof section) ||
            (section.sh_offset | section.sh_size) > INT32_MAX)
            return 0;
        size_t end = section.sh_offset + section.sh_size;
        if (end > size && !gct_language_read(known, start + end - 1, &last, 1))
            return 0;
        size = end > size ? end : size;
    }
    return size;
}

bool gct_guile_read_image(uintptr_t start, uintptr_t end, struct gct_guile_image *image)
{
    struct gct_readable_range known = {0};
    uintptr_t table = (end + 7) & ~(uintptr_t)7;
    *image = (struct gct_guile_image){.start = find_start(&known, table, start, end - start)};
    ElfW(Ehdr) header;
    if (image->start % 8 != 0 || !gct_language_read(&known, image->start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_OSABI] != ELFOSABI_STANDALONE || image->start + header.e_shoff != table ||
        header.e_shstrndx >= header.e_shnum)
        return false;
    image->size = size_of(&known, image->start, &header);
    if (image->size == 0)
        return false;
    const ElfW(Ehdr) *mapped = (const ElfW(Ehdr) *)image->start;
    image->code = section_named(mapped, ".rtl-text");
    image->symbols = section_named(mapped, ".symtab");
    image->symbol_names = section_named(mapped, ".strtab");
    image->lines = section_named(mapped, ".debug_line");
    image->initialiser = find_initialiser(mapped);
    return image->code.size > 0 && (uintptr_t)image->code.bytes % GCT_GUILE_CODE_BYTES == 0 &&
           (uintptr_t)image->symbols.bytes % sizeof(uintptr_t) == 0;
}

static void find_files(struct gct_guile_image *image)
{
    struct gct_guile_line_table table;
    if (!gct_guile_open_line_table(image->lines.bytes, image->lines.size, &table))
        return;
    size_t count = 0;
    for (struct gct_guile_line_table copy = table; gct_guile_next_file(&copy);)
        count++;
    image->files = count > 0 ? calloc(count, sizeof *image->files) : NULL;
    while (image->files && image->file_count < count) {
        const char *name = gct_guile_next_file(&table);
        image->is_evaluator |= node_count == 0 && strcmp(name, EVALUATOR) == 0;
        image->files[image->file_count++] = gct_guile_find_source(name);
    }
}

static bool is_from_program(const struct gct_guile_image *image)
{
    for (size_t i = 0; image->files && i < image->file_count; i++)
        if (image->files[i].role == GCT_ROLE_PROGRAM)
            return true;
    return image->file_count == 0;
}

/* Moves along one level to the last node that starts at or below `address`. */
static struct node *advance(struct node *node, size_t level, uintptr_t address, struct node **next)
{
    /* Acquire, matched by the exchange that links a node in after its image has been filled in. */
    while ((*next = atomic_load_explicit(&node->next[level], memory_order_acquire)) &&
           (*next)->image.start <= address)
        node = *next;
    return node;
}

static struct node *last_node_up_to(uintptr_t address, size_t level, struct node **next)
{
    struct node *node = &head;
    for (size_t i = LEVELS; i-- > level;)
        node = advance(node, i, address, next);
    return node;
}

void gct_guile_add_image(const struct gct_guile_image *image)
{
    struct node *node = calloc(1, sizeof *node);
    if (!node)
        return;
    memcpy(&node->image, image, sizeof *image);
    find_files(&node->image);
    if (is_from_program(&node->image))
        has_program_code = true;
    /* Images mostly arrive in order of address, so counting them gives well spread heights. */
    size_t height = 1 + (size_t)__builtin_ctz(++node_count | 1U << (LEVELS - 1));
    for (size_t level = 0; level < height; level++) {
        struct node *previous = NULL;
        struct node *next = NULL;
        do {
            previous = last_node_up_to(image->start, level, &next);
            node->next[level] = next;
        } while (!atomic_compare_exchange_strong(&previous->next[level], &next, node));
    }
}

struct gct_guile_image *gct_guile_image_at(uintptr_t address)
{
    struct gct_guile_image *_Atomic *guess = &recent[address / REGION_BYTES % RECENT_IMAGES];
    struct gct_guile_image *image = *guess;
    if (image && address - image->start < image->size)
        return image;
    struct node *next = NULL;
    image = &last_node_up_to(address, 0, &next)->image;
    if (address - image->start >= image->size)
        return NULL;
    *guess = image;
    return image;
}

bool gct_guile_has_program_code(void)
{
    return has_program_code;
}
