/* Recognises the end of a call in the JIT's machine code. */
#ifndef GCT_MONO_CALL_INSTRUCTIONS_H
#define GCT_MONO_CALL_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The function below reads this many bytes before the address. */
#define GCT_MONO_MAX_CALL_BYTES 7

/* If this returns false, no call returns to `address`. It may return true for other bytes too. */
static inline bool gct_mono_may_follow_call(const uint8_t *address)
{
#if defined __x86_64__ || defined __i386__
    /* An indirect call is the byte 0xff, a byte with 2 in its middle bits, and an operand. */
    for (int length = 2; length <= GCT_MONO_MAX_CALL_BYTES; length++)
        if (address[-length] == 0xff && (address[1 - length] & 0x38) == 0x10)
            return true;
    return address[-5] == 0xe8;
#else
    (void)address;
    return true;
#endif
}

#endif
