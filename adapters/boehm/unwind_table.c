/* Finds the row of an unwind table; see unwind_table.h. The Linux Standard Base describes the
 * layout under "Exception Frames": a sorted index leads to one record for each function (an FDE),
 * which refers to a record that functions share (a CIE). Both hold instructions that build rows. */
#include "unwind_table.h"

#include "base/sorted.h"

#include <dlfcn.h>
#include <dwarf.h>

/* The depth of DW_CFA_remember_state that we support. Compilers use only one level. */
#define MAX_REMEMBERED_STATES 3
#define MAX_LEB128_BYTES 10
#define FORMAT_BITS 0x0f  /* the part of a pointer encoding that gives the format */
#define OPERAND_BITS 0x3f /* three instructions have their operand in these bits */

struct index_header {
    uint8_t version;
    uint8_t section_encoding;
    uint8_t count_encoding;
    uint8_t entry_encoding;
    int32_t section;
    uint32_t count;
};

/* Both members are offsets from the index's header. */
struct index_entry {
    int32_t code;
    int32_t record;
};

/* The contents of a CIE. */
struct common_record {
    uint64_t code_factor;
    uint64_t data_factor;
    uint8_t address_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
    struct gct_bytes instructions;
};

struct interpreter {
    struct gct_unwind_row *row;
    const struct common_record *common;
    struct gct_bytes bytes;
    uint64_t distance; /* in bytes of code, from the current row to the wanted address */
    bool has_arrived;
    struct gct_unwind_rules initial;
    struct gct_unwind_rules remembered[MAX_REMEMBERED_STATES];
    size_t remembered_count;
};

static int compare_entry(const void *entry, const void *wanted)
{
    intptr_t code = ((const struct index_entry *)entry)->code;
    return (code > *(const intptr_t *)wanted) - (code < *(const intptr_t *)wanted);
}

/* Returns the last entry at or before `address`, or NULL. Only one set of encodings is supported,
 * which is the one that all linkers write. */
static const struct index_entry *search_index(const uint8_t *index, uintptr_t address)
{
    const struct index_header *header = (const void *)index;
    if (header->version != 1 || header->section_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header->count_encoding != DW_EH_PE_udata4 ||
        header->entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;
    const struct index_entry *entries = (const void *)(header + 1);
    intptr_t wanted = (intptr_t)(address - (uintptr_t)index);
    size_t after = gct_count_up_to(entries, header->count, sizeof *entries, &wanted, compare_entry);
    return after > 0 ? &entries[after - 1] : NULL;
}

/* Returns the content of the FDE or CIE at `start`, which must lie within the module. */
static struct gct_bytes open_record(const struct dl_find_object *module, const uint8_t *start)
{
    const uint8_t *end = module->dlfo_map_end;
    /* If a program has gaps between its segments, _dl_find_object gives the range of only one, and
     * the record may be in another. */
    struct dl_find_object holder;
    if (start < (const uint8_t *)module->dlfo_map_start || start >= end)
        end = _dl_find_object((void *)start, &holder) == 0 ? holder.dlfo_map_end : start;
    struct gct_bytes bytes = {start, (size_t)(end - start), false};
    return gct_take_bytes(&bytes, gct_take_number(&bytes, 4));
}

/* Reads a pointer as it is stored, without adding the base that its encoding names. */
static uint64_t read_encoded(struct gct_bytes *bytes, uint8_t encoding)
{
    uint8_t format = encoding & FORMAT_BITS;
    if (format == DW_EH_PE_absptr)
        format = sizeof(void *) == 4 ? DW_EH_PE_udata4 : DW_EH_PE_udata8;
    uint64_t low = gct_take_number(bytes, 4);
    if (format == DW_EH_PE_udata4 || format == DW_EH_PE_sdata4)
        return low;
    if (format == DW_EH_PE_udata8 || format == DW_EH_PE_sdata8)
        return low | (uint64_t)gct_take_number(bytes, 4) << 32;
    *bytes = GCT_BAD_BYTES;
    return 0;
}

/* Each letter of a CIE's augmentation string announces one item of `data`. */
static bool read_augmentation(const char *letters, struct gct_bytes data,
                              struct common_record *common)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->address_encoding = gct_take_byte(&data);
        else if (*letters == 'P')
            read_encoded(&data, gct_take_byte(&data));
        else if (*letters == 'L')
            gct_take_byte(&data);
        else if (*letters == 'S')
            common->is_signal_frame = true;
    }
    return !data.is_bad;
}

static bool read_common_record(struct gct_bytes bytes, struct common_record *common)
{
    uint64_t id = gct_take_number(&bytes, 4);
    uint8_t version = gct_take_byte(&bytes);
    if (bytes.is_bad || id != 0 || version > 3)
        return false;
    const char *letters = (const char *)bytes.next;
    while (gct_take_byte(&bytes) != 0)
        continue;
    *common = (struct common_record){.address_encoding = DW_EH_PE_absptr};
    common->code_factor = gct_take_leb128(&bytes);
    common->data_factor = gct_take_signed_leb128(&bytes);
    uint64_t return_column = gct_take_leb128(&bytes);
    if (bytes.is_bad || return_column != GCT_REGISTER_RA)
        return false;
    common->has_augmentation_data = *letters == 'z';
    struct gct_bytes data =
        gct_take_bytes(&bytes, common->has_augmentation_data ? gct_take_leb128(&bytes) : 0);
    common->instructions = bytes;
    return common->has_augmentation_data ? read_augmentation(letters, data, common) : !*letters;
}

static void advance(struct interpreter *state, uint64_t steps)
{
    uint64_t distance = steps * state->common->code_factor;
    state->has_arrived = distance > state->distance;
    state->distance -= distance;
}

/* Ignores the vector registers and others that are not needed to find callers. */
static void set_rule(struct interpreter *state, uint64_t number, enum gct_rule_kind kind,
                     uint64_t operand)
{
    if (number < GCT_REGISTER_COUNT)
        state->row->rules.registers[number] = (struct gct_unwind_rule){kind, (int32_t)operand};
}

static void restore_rule(struct interpreter *state, uint64_t number)
{
    if (number < GCT_REGISTER_COUNT)
        state->row->rules.registers[number] = state->initial.registers[number];
}

static uint64_t read_offset(struct interpreter *state, bool is_signed)
{
    return gct_take_any_leb128(&state->bytes, is_signed) * state->common->data_factor;
}

/* Steps over an expression, and returns the operand by which a rule refers to it. */
static uint64_t read_expression(struct interpreter *state)
{
    uint64_t operand = (uint64_t)(state->bytes.next - state->row->index);
    gct_take_bytes(&state->bytes, gct_take_leb128(&state->bytes));
    return operand;
}

struct gct_bytes gct_unwind_expression(const struct gct_unwind_row *row,
                                       struct gct_unwind_rule rule)
{
    const uint8_t *start = row->index + rule.operand;
    struct gct_bytes bytes = {start, MAX_LEB128_BYTES, false};
    uint64_t length = gct_take_leb128(&bytes);
    bytes.left = (size_t)length;
    return bytes;
}

/* Runs an instruction that sets the rule of the register which its first operand names. */
static bool run_register_instruction(struct interpreter *state, uint8_t code)
{
    uint64_t number = gct_take_leb128(&state->bytes);
    switch (code) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_rule(state, number, GCT_RULE_AT_OFFSET,
                 read_offset(state, code == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_rule(state, number, GCT_RULE_OFFSET, read_offset(state, code == DW_CFA_val_offset_sf));
        return true;
    case DW_CFA_restore_extended:
        restore_rule(state, number);
        return true;
    case DW_CFA_undefined:
        set_rule(state, number, GCT_RULE_UNDEFINED, 0);
        return true;
    case DW_CFA_same_value:
        set_rule(state, number, GCT_RULE_UNCHANGED, 0);
        return true;
    case DW_CFA_register:
        set_rule(state, number, GCT_RULE_REGISTER, gct_take_leb128(&state->bytes));
        return true;
    case DW_CFA_expression:
        set_rule(state, number, GCT_RULE_AT_EXPRESSION, read_expression(state));
        return true;
    case DW_CFA_val_expression:
        set_rule(state, number, GCT_RULE_EXPRESSION, read_expression(state));
        return true;
    default:
        return false;
    }
}

static struct gct_unwind_rule read_cfa_register(struct interpreter *state)
{
    return (struct gct_unwind_rule){GCT_RULE_REGISTER, (int32_t)gct_take_leb128(&state->bytes)};
}

/* Returns false if the instruction is unknown, or makes no sense here. */
static bool run_instruction(struct interpreter *state, uint8_t code)
{
    struct gct_unwind_rules *rules = &state->row->rules;
    switch (code & ~OPERAND_BITS ? code & ~OPERAND_BITS : code) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on AArch64 it says that the return address is signed */
        return true;
    case DW_CFA_GNU_args_size:
        gct_take_leb128(&state->bytes);
        return true;
    case DW_CFA_advance_loc:
        advance(state, code & OPERAND_BITS);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(state, gct_take_number(&state->bytes, 1U << (code - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_offset:
        set_rule(state, code & OPERAND_BITS, GCT_RULE_AT_OFFSET, read_offset(state, false));
        return true;
    case DW_CFA_restore:
        restore_rule(state, code & OPERAND_BITS);
        return true;
    case DW_CFA_remember_state:
        if (state->remembered_count == MAX_REMEMBERED_STATES)
            return false;
        state->remembered[state->remembered_count++] = *rules;
        return true;
    case DW_CFA_restore_state:
        if (state->remembered_count == 0)
            return false;
        *rules = state->remembered[--state->remembered_count];
        return true;
    case DW_CFA_def_cfa:
        rules->cfa = read_cfa_register(state);
        rules->cfa_offset = (int32_t)gct_take_leb128(&state->bytes);
        return true;
    case DW_CFA_def_cfa_sf:
        rules->cfa = read_cfa_register(state);
        rules->cfa_offset = (int32_t)read_offset(state, true);
        return true;
    case DW_CFA_def_cfa_register:
        rules->cfa = read_cfa_register(state);
        return true;
    case DW_CFA_def_cfa_offset:
        rules->cfa_offset = (int32_t)gct_take_leb128(&state->bytes);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        rules->cfa_offset = (int32_t)read_offset(state, true);
        return true;
    case DW_CFA_def_cfa_expression:
        rules->cfa = (struct gct_unwind_rule){GCT_RULE_EXPRESSION, (int32_t)read_expression(state)};
        return true;
    default:
        return run_register_instruction(state, code);
    }
}

static bool run_instructions(struct interpreter *state, struct gct_bytes instructions)
{
    state->bytes = instructions;
    while (!state->has_arrived && gct_has_bytes(&state->bytes))
        if (!run_instruction(state, gct_take_byte(&state->bytes)))
            return false;
    return !state->bytes.is_bad;
}

/* Builds the row that lies `distance` bytes into the function whose FDE is at `record`. */
static bool build_row(const struct dl_find_object *module, const uint8_t *record, uint64_t distance,
                      struct gct_unwind_row *row)
{
    struct gct_bytes bytes = open_record(module, record);
    const uint8_t *link = bytes.next;
    uint32_t back = gct_take_number(&bytes, 4);
    struct common_record common;
    if (bytes.is_bad || !read_common_record(open_record(module, link - back), &common))
        return false;
    read_encoded(&bytes, common.address_encoding); /* skip the function's start */
    if (distance >= read_encoded(&bytes, common.address_encoding))
        return false;
    if (common.has_augmentation_data)
        gct_take_bytes(&bytes, gct_take_leb128(&bytes));

    *row = (struct gct_unwind_row){.is_signal_frame = common.is_signal_frame,
                                   .index = module->dlfo_eh_frame};
    struct interpreter state = {.row = row, .common = &common, .distance = distance};
    if (!run_instructions(&state, common.instructions))
        return false;
    state.initial = row->rules;
    return run_instructions(&state, bytes);
}

static bool find_row(const struct dl_find_object *module, uintptr_t address,
                     struct gct_unwind_row *row)
{
    const uint8_t *index = module->dlfo_eh_frame;
    const struct index_entry *entry = index ? search_index(index, address) : NULL;
    if (!entry)
        return false;
    uintptr_t function = (uintptr_t)(index + entry->code);
    bool is_found = build_row(module, index + entry->record, address - function, row);
    row->function = function;
    return is_found;
}

enum gct_row_search gct_find_unwind_row(uintptr_t address, struct gct_unwind_row *row)
{
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0)
        return GCT_ROW_NO_MODULE;
    /* A signal handler returns to the first byte of a trampoline. No call precedes that address, so
     * `address`, which is one less, may have no row. */
    bool is_found = find_row(&module, address, row) ||
                    (find_row(&module, address + 1, row) && row->is_signal_frame);
    return is_found ? GCT_ROW_FOUND : GCT_ROW_MISSING;
}
