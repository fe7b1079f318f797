/* How the program ends when memory runs out: with one message and GCT_EXIT_UNUSABLE.
 *
 * No caller has to check an allocation, since checked_allocation.c ends the program as soon as one
 * fails. A thread that cannot start is not a failure: its work is done by the calling thread. */
#ifndef GCT_CLI_OUT_OF_MEMORY_H
#define GCT_CLI_OUT_OF_MEMORY_H

/* Removes the registered files, prints the message and exits. Buffered output is discarded. Any
 * thread may call it, and it allocates nothing. */
_Noreturn void gct_out_of_memory(void);

/* Registers a file that the command has created. The path is copied without allocating, so call
 * this right after the file is created or renamed. The last four paths count. */
void gct_remove_if_out_of_memory(const char *path);

/* Registers a function that is called before the message is printed. It must allocate nothing. */
void gct_call_if_out_of_memory(void (*clean_up)(void));

/* For a forked process whose parent reports its failure: it then exits with this status, prints
 * nothing and removes nothing. */
void gct_exit_quietly_if_out_of_memory(int status);

/* Grows the main thread's stack to the most that a command needs. If the stack had to grow after
 * the heap has used up the address space, the kernel would send SIGSEGV. */
void gct_reserve_stack(void);

#endif
