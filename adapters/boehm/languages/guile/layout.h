/* The structures of Guile 3.0 that the module reads. All but the JIT compiler's state are in
 * Guile's installed headers, and are the same in every 3.0 release. runtime.c checks them against
 * the first thread before anything else relies on them. */
#ifndef GCT_GUILE_LAYOUT_H
#define GCT_GUILE_LAYOUT_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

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
