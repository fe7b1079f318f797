/* Applies the rules of a row to a frame's registers; see unwind_step.h. */
#include "unwind_step.h"

#include <dwarf.h>

#define MAX_OPERANDS 8

struct step {
    const struct gct_unwind_row *row;
    struct gct_readable_range *range;
    const struct gct_registers *frame;
    uintptr_t cfa;
};

/* The stack on which an expression is evaluated. */
struct operands {
    uintptr_t values[MAX_OPERANDS];
    size_t count;
};

static bool read_register(const struct gct_registers *frame, uint64_t number, uintptr_t *value)
{
    if (number >= GCT_REGISTER_COUNT || !(frame->known & GCT_REGISTER_BIT(number)))
        return false;
    *value = frame->values[number];
    return true;
}

static bool push(struct operands *operands, uint64_t value)
{
    if (operands->count == MAX_OPERANDS)
        return false;
    operands->values[operands->count++] = (uintptr_t)value;
    return true;
}

static bool combine(uint8_t code, uintptr_t *left, uintptr_t right)
{
    switch (code) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left = right < 8 * sizeof *left ? *left << right : 0;
        return true;
    case DW_OP_ge:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return false;
    }
}

/* Runs one operation of a DWARF expression. Only those are supported that compilers use to describe
 * signal frames, realigned stacks and linkage stubs. */
static bool operate(const struct step *step, struct gct_bytes *bytes, struct operands *operands)
{
    uint8_t code = gct_take_byte(bytes);
    uintptr_t value = 0;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
        return push(operands, code - (unsigned)DW_OP_lit0);
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return read_register(step->frame, code - (unsigned)DW_OP_breg0, &value) &&
               push(operands, value + gct_take_signed_leb128(bytes));
    if (code == DW_OP_const4s)
        return push(operands, (uint64_t)(int32_t)gct_take_number(bytes, 4));
    if (operands->count == 0)
        return false;
    uintptr_t *top = &operands->values[operands->count - 1];
    if (code == DW_OP_deref)
        return gct_read_stack_word(step->range, *top, top);
    if (code == DW_OP_plus_uconst)
        return combine(DW_OP_plus, top, (uintptr_t)gct_take_leb128(bytes));
    operands->count--;
    return code == DW_OP_drop || (operands->count > 0 && combine(code, top - 1, *top));
}

static bool evaluate(const struct step *step, struct gct_unwind_rule rule, uintptr_t *result)
{
    struct gct_bytes bytes = gct_unwind_expression(step->row, rule);
    struct operands operands = {{step->cfa}, 1};
    while (gct_has_bytes(&bytes))
        if (!operate(step, &bytes, &operands))
            return false;
    if (bytes.is_bad || operands.count == 0)
        return false;
    *result = operands.values[operands.count - 1];
    return true;
}

static bool find_cfa(struct step *step)
{
    const struct gct_unwind_rules *rules = &step->row->rules;
    if (rules->cfa.kind == GCT_RULE_EXPRESSION)
        return evaluate(step, rules->cfa, &step->cfa);
    if (rules->cfa.kind != GCT_RULE_REGISTER ||
        !read_register(step->frame, (uint64_t)rules->cfa.operand, &step->cfa))
        return false;
    step->cfa += (uintptr_t)rules->cfa_offset;
    return true;
}

/* Finds the value that a register has in the caller. */
static bool recover(const struct step *step, unsigned number, uintptr_t *value)
{
    struct gct_unwind_rule rule = step->row->rules.registers[number];
    if (number == GCT_REGISTER_SP && rule.kind == GCT_RULE_UNCHANGED)
        rule = (struct gct_unwind_rule){GCT_RULE_OFFSET, 0};
    switch (rule.kind) {
    case GCT_RULE_UNCHANGED:
        return read_register(step->frame, number, value);
    case GCT_RULE_AT_OFFSET:
        return gct_read_stack_word(step->range, step->cfa + (uintptr_t)rule.operand, value);
    case GCT_RULE_OFFSET:
        *value = step->cfa + (uintptr_t)rule.operand;
        return true;
    case GCT_RULE_REGISTER:
        return read_register(step->frame, (uint64_t)rule.operand, value);
    case GCT_RULE_AT_EXPRESSION:
        return evaluate(step, rule, value) && gct_read_stack_word(step->range, *value, value);
    case GCT_RULE_EXPRESSION:
        return evaluate(step, rule, value);
    default:
        return false;
    }
}

bool gct_unwind_step(const struct gct_unwind_row *row, struct gct_readable_range *range,
                     struct gct_registers *frame)
{
    struct step step = {row, range, frame, 0};
    if (!find_cfa(&step))
        return false;
    struct gct_registers caller = {0};
    for (unsigned number = 0; number < GCT_REGISTER_COUNT; number++)
        if (recover(&step, number, &caller.values[number]))
            caller.known |= GCT_REGISTER_BIT(number);

    uintptr_t sp = 0;
    uintptr_t resumes_at = 0;
    if (!read_register(&caller, GCT_REGISTER_SP, &sp) ||
        !read_register(&caller, GCT_REGISTER_RA, &resumes_at) || resumes_at == 0)
        return false;
    caller.place = gct_plain_return_address(resumes_at) - !row->is_signal_frame;
    /* The caller's own return address always differs from its callee's. So unless a rule says where
     * it is saved, it is unknown. */
    if (!row->is_signal_frame)
        caller.known &= ~GCT_REGISTER_BIT(GCT_REGISTER_RA);
    bool has_moved = caller.place != frame->place || sp != frame->values[GCT_REGISTER_SP];
    *frame = caller;
    return has_moved;
}
