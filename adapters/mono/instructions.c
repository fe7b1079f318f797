/* Decodes IL with Mono's table of opcodes; see instructions.h. */
#include "instructions.h"

#include <mono/metadata/opcodes.h>

#define TOKEN_BYTES 4U

static uint64_t operand_bytes(unsigned kind, struct gct_bytes operand)
{
    switch (kind) {
    case MonoInlineNone:
        return 0;
    case MonoShortInlineVar:
    case MonoShortInlineBrTarget:
    case MonoShortInlineI:
        return 1;
    case MonoInlineVar:
        return 2;
    case MonoInlineR:
    case MonoInlineI8:
        return 8;
    case MonoInlineSwitch:
        return 4 + 4ULL * gct_take_number(&operand, 4);
    default:
        return 4;
    }
}

struct gct_mono_instruction gct_mono_instruction_at(struct gct_bytes il, size_t offset)
{
    struct gct_mono_instruction found = {GCT_MONO_IL_OTHER, il.left};
    /* Mono moves the pointer to the last byte of the opcode. */
    const mono_byte *last_byte = il.next + offset;
    MonoOpcodeEnum opcode = mono_opcode_value(&last_byte, il.next + il.left);
    if (opcode < 0 || opcode >= MONO_CEE_LAST)
        return found;
    struct gct_bytes rest = gct_bytes_from(il, (size_t)(last_byte - il.next) + 1);
    gct_take_bytes(&rest, operand_bytes(mono_opcodes[opcode].argument, rest));
    found.end = il.left - rest.left;

    unsigned flow = mono_opcodes[opcode].flow_type;
    /* The JIT compiles the loading of a function and the creation of its delegate as one. */
    bool is_delegate = (opcode == MONO_CEE_LDFTN || opcode == MONO_CEE_LDVIRTFTN) &&
                       gct_take_byte(&rest) == MONO_CEE_NEWOBJ;
    if (is_delegate)
        found.end = il.left - gct_bytes_from(rest, TOKEN_BYTES).left;
    if (opcode == MONO_CEE_BOX || is_delegate)
        found.kind = GCT_MONO_IL_WRAP;
    else if (opcode == MONO_CEE_NEWOBJ)
        found.kind = GCT_MONO_IL_CONSTRUCT;
    else if (opcode == MONO_CEE_NEWARR)
        found.kind = GCT_MONO_IL_NEW_ARRAY;
    else if (flow == MONO_FLOW_CALL)
        found.kind = GCT_MONO_IL_CALL;
    else if (opcode == MONO_CEE_THROW || opcode == MONO_CEE_RETHROW)
        found.kind = GCT_MONO_IL_THROW;
    else if (flow == MONO_FLOW_BRANCH || flow == MONO_FLOW_COND_BRANCH || flow == MONO_FLOW_RETURN)
        found.kind = GCT_MONO_IL_JUMP;
    return found;
}
