/* Reads a module's unwind table (.eh_frame), which says for each instruction how to find the
 * caller's registers. The terms are those of DWARF 5, section 6.4: the table has a row of rules for
 * each instruction, and the CFA is the value that the stack pointer had before the call.
 *
 * Nothing here locks or allocates, so it may run in a signal handler. */
#ifndef GCT_BOEHM_UNWIND_TABLE_H
#define GCT_BOEHM_UNWIND_TABLE_H

#include "../common/bytes.h"
#include "registers.h"

/* How to find the value that a register has in the caller. */
enum gct_rule_kind {
    GCT_RULE_UNCHANGED,
    GCT_RULE_UNDEFINED,
    GCT_RULE_AT_OFFSET,     /* the word at the CFA plus `operand` */
    GCT_RULE_OFFSET,        /* the CFA plus `operand` */
    GCT_RULE_REGISTER,      /* the value of register `operand` */
    GCT_RULE_AT_EXPRESSION, /* the word at the result of expression `operand` */
    GCT_RULE_EXPRESSION     /* the result of expression `operand` */
};

struct gct_unwind_rule {
    enum gct_rule_kind kind;
    int32_t operand;
};

struct gct_unwind_rules {
    struct gct_unwind_rule cfa; /* an expression, or a register to which `cfa_offset` is added */
    int32_t cfa_offset;
    struct gct_unwind_rule registers[GCT_REGISTER_COUNT];
};

struct gct_unwind_row {
    struct gct_unwind_rules rules;
    uintptr_t function;   /* the start of the function */
    bool is_signal_frame; /* the caller was interrupted by a signal, and made no call */
    const uint8_t *index; /* the module's .eh_frame_hdr; expressions are offsets from it */
};

enum gct_row_search {
    GCT_ROW_FOUND,
    GCT_ROW_MISSING,  /* the module has no row there that we can read */
    GCT_ROW_NO_MODULE /* the address is in generated code, or is no code at all */
};

enum gct_row_search gct_find_unwind_row(uintptr_t address, struct gct_unwind_row *row);

/* Returns the operations of the expression that a rule of `row` refers to. */
struct gct_bytes gct_unwind_expression(const struct gct_unwind_row *row,
                                       struct gct_unwind_rule rule);

#endif
