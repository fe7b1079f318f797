/* Runs the part of DWARF's line number program that Guile's assembler uses. Any other operation
 * ends the table, so that the code after it has no lines and not wrong ones. */
#include "line_table.h"

#include <dwarf.h>
#include <string.h>

#define DWARF_VERSION 2U

bool gct_guile_open_line_table(const uint8_t *bytes, size_t size,
                               struct gct_guile_line_table *table)
{
    if (size == 0)
        return false;
    struct gct_dwarf_bytes header = {bytes, bytes + size, false};
    gct_dwarf_skip(&header, 4); /* the length of the unit */
    uint64_t version = gct_dwarf_fixed(&header, 2);
    uint64_t header_bytes = gct_dwarf_fixed(&header, 4);
    *table = (struct gct_guile_line_table){.program = header, .row.position = {1, 0, 1}};
    gct_dwarf_skip(&table->program, header_bytes);
    header.end = table->program.at;
    table->instruction_bytes = gct_dwarf_byte(&header);
    gct_dwarf_skip(&header, 1); /* whether rows begin statements */
    table->line_base = (gct_dwarf_byte(&header) ^ 0x80) - 0x80;
    table->line_range = gct_dwarf_byte(&header);
    table->first_special = gct_dwarf_byte(&header);
    gct_dwarf_skip(&header, table->first_special - 1ULL); /* the operands of each operation */
    bool has_directories = gct_dwarf_byte(&header) != 0;
    table->files = header;
    return version == DWARF_VERSION && !header.has_failed && !has_directories &&
           table->line_range != 0;
}

const char *gct_guile_next_file(struct gct_guile_line_table *table)
{
    struct gct_dwarf_bytes *files = &table->files;
    if (!gct_dwarf_has_more(files) || *files->at == 0)
        return NULL;
    const char *name = (const char *)files->at;
    gct_dwarf_skip(files, strnlen(name, (size_t)(files->end - files->at)) + 1);
    for (int i = 0; i < 3; i++) /* its directory, time and size */
        gct_dwarf_unsigned(files);
    return files->has_failed ? NULL : name;
}

static void advance(struct gct_guile_line_table *table, uint64_t instructions)
{
    uint64_t offset = table->row.offset + instructions * table->instruction_bytes;
    if ((instructions | offset) > UINT32_MAX)
        table->program.has_failed = true;
    else
        table->row.offset = (uint32_t)offset;
}

static uint16_t read_short(struct gct_dwarf_bytes *bytes)
{
    uint64_t number = gct_dwarf_unsigned(bytes);
    return number < UINT16_MAX ? (uint16_t)number : UINT16_MAX;
}

/* Returns false at the end of the table. */
static bool run_standard(struct gct_guile_line_table *table, uint8_t operation)
{
    struct gct_dwarf_bytes *program = &table->program;
    struct gct_guile_position *position = &table->row.position;
    switch (operation) {
    case 0: { /* The only address that is set is the start of the bytecode. */
        uint64_t length = gct_dwarf_unsigned(program);
        return gct_dwarf_byte(program) == DW_LNE_set_address && gct_dwarf_skip(program, length - 1);
    }
    case DW_LNS_advance_pc:
        advance(table, gct_dwarf_unsigned(program));
        return true;
    case DW_LNS_const_add_pc:
        advance(table, (255U - table->first_special) / table->line_range);
        return true;
    case DW_LNS_advance_line:
        position->line += (uint32_t)gct_dwarf_signed(program);
        return true;
    case DW_LNS_set_file:
        position->file = read_short(program);
        return true;
    case DW_LNS_set_column:
        position->column = read_short(program);
        return true;
    default:
        return false;
    }
}

bool gct_guile_next_row(struct gct_guile_line_table *table)
{
    while (gct_dwarf_has_more(&table->program)) {
        uint8_t operation = gct_dwarf_byte(&table->program);
        if (operation >= table->first_special) {
            int special = operation - table->first_special;
            advance(table, (uint64_t)(special / table->line_range));
            table->row.position.line += (uint32_t)(table->line_base + special % table->line_range);
            return !table->program.has_failed;
        }
        if (!run_standard(table, operation))
            break;
    }
    return false;
}
