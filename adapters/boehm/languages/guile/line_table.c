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
    struct gct_bytes header = {bytes, size, false};
    gct_take_bytes(&header, 4); /* the length of the unit */
    uint64_t version = gct_take_number(&header, 2);
    uint64_t header_bytes = gct_take_number(&header, 4);
    *table = (struct gct_guile_line_table){.program = header, .row.position = {1, 0, 1}};
    header = gct_take_bytes(&table->program, header_bytes);
    table->instruction_bytes = gct_take_byte(&header);
    gct_take_bytes(&header, 1); /* whether rows begin statements */
    table->line_base = (gct_take_byte(&header) ^ 0x80) - 0x80;
    table->line_range = gct_take_byte(&header);
    table->first_special = gct_take_byte(&header);
    gct_take_bytes(&header, table->first_special - 1ULL); /* the operands of each operation */
    bool has_directories = gct_take_byte(&header) != 0;
    table->files = header;
    return version == DWARF_VERSION && !header.is_bad && !has_directories && table->line_range != 0;
}

const char *gct_guile_next_file(struct gct_guile_line_table *table)
{
    struct gct_bytes *files = &table->files;
    if (!gct_has_bytes(files) || *files->next == 0)
        return NULL;
    const char *name = (const char *)files->next;
    gct_take_bytes(files, strnlen(name, files->left) + 1);
    for (int i = 0; i < 3; i++) /* its directory, time and size */
        gct_take_leb128(files);
    return files->is_bad ? NULL : name;
}

static void advance(struct gct_guile_line_table *table, uint64_t instructions)
{
    uint64_t offset = table->row.offset + instructions * table->instruction_bytes;
    if ((instructions | offset) > UINT32_MAX)
        table->program = GCT_BAD_BYTES;
    else
        table->row.offset = (uint32_t)offset;
}

static uint16_t read_short(struct gct_bytes *bytes)
{
    uint64_t number = gct_take_leb128(bytes);
    return number < UINT16_MAX ? (uint16_t)number : UINT16_MAX;
}

/* Returns false at the end of the table. */
static bool run_standard(struct gct_guile_line_table *table, uint8_t operation)
{
    struct gct_bytes *program = &table->program;
    struct gct_guile_position *position = &table->row.position;
    switch (operation) {
    case 0: { /* The only address that is set is the start of the bytecode. */
        uint64_t length = gct_take_leb128(program);
        return gct_take_byte(program) == DW_LNE_set_address &&
               !gct_take_bytes(program, length - 1).is_bad;
    }
    case DW_LNS_advance_pc:
        advance(table, gct_take_leb128(program));
        return true;
    case DW_LNS_const_add_pc:
        advance(table, (255U - table->first_special) / table->line_range);
        return true;
    case DW_LNS_advance_line:
        position->line += (uint32_t)gct_take_signed_leb128(program);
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
    while (gct_has_bytes(&table->program)) {
        uint8_t operation = gct_take_byte(&table->program);
        if (operation >= table->first_special) {
            int special = operation - table->first_special;
            advance(table, (uint64_t)(special / table->line_range));
            table->row.position.line += (uint32_t)(table->line_base + special % table->line_range);
            return !table->program.is_bad;
        }
        if (!run_standard(table, operation))
            break;
    }
    return false;
}
