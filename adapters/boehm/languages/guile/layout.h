/* The tags and structures of Guile 3.0 that the module reads. All but the JIT compiler's state are
 * in Guile's installed headers, and are the same in every 3.0 release. runtime.c checks them
 * against the first thread before anything else relies on them. */
#ifndef GCT_GUILE_LAYOUT_H
#define GCT_GUILE_LAYOUT_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* Some values that are held in the word itself. */
#define GCT_GUILE_FALSE 0x004U
#define GCT_GUILE_EMPTY_LIST 0x304U
#define GCT_GUILE_TRUE 0x404U

/* The low bits of the first word of a value in memory, unless it is a pair or a struct. */
#define GCT_GUILE_TAG_MASK 0x7fU
enum gct_guile_tag {
    GCT_GUILE_TAG_SYMBOL = 0x05,
    GCT_GUILE_TAG_VARIABLE = 0x07,
    GCT_GUILE_TAG_VECTOR = 0x0d,
    GCT_GUILE_TAG_WEAK_VECTOR = 0x0f,
    GCT_GUILE_TAG_STRING = 0x15,
    GCT_GUILE_TAG_NUMBER = 0x17,
    GCT_GUILE_TAG_HASH_TABLE = 0x1d,
    GCT_GUILE_TAG_POINTER = 0x1f,
    GCT_GUILE_TAG_FLUID = 0x25,
    GCT_GUILE_TAG_STRING_BUFFER = 0x27,
    GCT_GUILE_TAG_DYNAMIC_STATE = 0x2d,
    GCT_GUILE_TAG_FRAME = 0x2f,
    GCT_GUILE_TAG_KEYWORD = 0x35,
    GCT_GUILE_TAG_ATOMIC_BOX = 0x37,
    GCT_GUILE_TAG_SYNTAX = 0x3d,
    GCT_GUILE_TAG_VALUES = 0x3f,
    GCT_GUILE_TAG_PROGRAM = 0x45,
    GCT_GUILE_TAG_VM_CONTINUATION = 0x47,
    GCT_GUILE_TAG_BYTEVECTOR = 0x4d,
    GCT_GUILE_TAG_WEAK_SET = 0x55,
    GCT_GUILE_TAG_WEAK_TABLE = 0x57,
    GCT_GUILE_TAG_ARRAY = 0x5d,
    GCT_GUILE_TAG_BITVECTOR = 0x5f,
    GCT_GUILE_TAG_SMOB = 0x77,
    GCT_GUILE_TAG_PORT = 0x7d,
};

/* Flags in the same word. */
#define GCT_GUILE_SHARED_STRING 0x100U /* it refers to another string, and not to a buffer */
#define GCT_GUILE_WIDE_BUFFER 0x400U   /* it has four bytes for each character */
#define GCT_GUILE_CONTIGUOUS_BYTEVECTOR (0x100U << 7)
#define GCT_GUILE_CONTINUATION_FLAGS 0x1800U

#define GCT_GUILE_FREE_LISTS (256 / (2 * sizeof(void *)))

/* The VM's stack grows downwards, in slots of this size on every processor. */
#define GCT_GUILE_SLOT_BYTES 8U

/* A frame pointer points to three slots. These two of them hold the address of the bytecode to
 * return to, and the number of slots up to the caller's frame pointer. */
#define GCT_GUILE_RETURN_SLOT 1U
#define GCT_GUILE_LINK_SLOT 2U
#define GCT_GUILE_FRAME_SLOTS 3U

/* struct scm_vm */
struct gct_guile_vm {
    uintptr_t ip; /* exact only while C code runs that may allocate or throw */
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t stack_limit;
    uint8_t flags[8];
    size_t stack_slots;
    uintptr_t stack_bottom;
    uintptr_t hooks[4];
    uintptr_t stack_top;
    uintptr_t overflow_handlers;
    uintptr_t registers;
    uintptr_t code_after_abort;
    int trace_level;
};

/* struct scm_thread */
struct gct_guile_thread {
    uintptr_t next;
    struct gct_guile_vm vm;
    uintptr_t pending_asyncs;
    unsigned block_asyncs;
    uintptr_t free_lists[GCT_GUILE_FREE_LISTS];
    uintptr_t pointerless_free_lists[GCT_GUILE_FREE_LISTS];
    uintptr_t handle;
    pthread_t pthread;
    uintptr_t result;
    int has_exited;
    int is_in_guile_mode;
    int needs_unregister;
    uintptr_t wake;
    pthread_cond_t sleep_condition;
    int sleep_pipe[2];
    uintptr_t dynamic_state;
    uintptr_t dynamic_stack[3];
    uintptr_t continuation_root;
    uintptr_t continuation_base;
    uintptr_t base;
    uintptr_t jit_state;
};

/* The beginning of struct scm_jit_state. */
struct gct_guile_jit_state {
    uintptr_t assembler;
    uintptr_t thread;
    uintptr_t procedure; /* the bytecode that is being compiled, or 0 */
};

/* struct scm_jit_function_data. The second word of every procedure says where it is. */
struct gct_guile_jit_data {
    uintptr_t machine_code;
    uint32_t counter;
    int32_t start; /* of the bytecode, in bytes from this structure */
    int32_t end;
};

/* Bytecode consists of 32-bit words. The low byte of an instruction is its operation. */
#define GCT_GUILE_CODE_BYTES 4U
enum {
    GCT_GUILE_OP_HALT = 0,       /* returns from the VM to C */
    GCT_GUILE_OP_ENTRY = 1,      /* begins every procedure */
    GCT_GUILE_OP_SUBR_CALL = 28, /* calls the C function of a primitive */
    GCT_GUILE_OP_FOREIGN_CALL = 29
};

#endif
