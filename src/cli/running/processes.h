/* Looks at other processes through /proc. A process can end at any moment, and may belong to
 * another user, so each answer covers only what could be read. */
#ifndef GCT_CLI_RUNNING_PROCESSES_H
#define GCT_CLI_RUNNING_PROCESSES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gct_tree_process {
    int pid;
    guint parent; /* its parent's index in the tree; the root has its own, which is 0 */
};

/* Returns an array of struct gct_tree_process, with `pid` first and then its descendants. Each
 * comes after its parent. */
GArray *gct_process_tree(int pid);

/* Returns the folder under /proc that shows the process's files and memory. Once the main thread
 * has ended, that is the folder of another thread. */
char *gct_process_folder(int pid);

/* Returns 0 if we may see the process's files, ENOENT if there is no such process, or another errno
 * value. */
int gct_process_access(int pid);

/* Returns the paths under /proc of the process's descriptors whose link reads as `target`. */
GStrv gct_process_descriptors(int pid, const char *target);

/* Whether the process was started with this variable, and with this value unless that is NULL. */
bool gct_process_has_variable(int pid, const char *variable, const char *value);

/* Returns the command line, with spaces between the arguments. */
char *gct_process_command(int pid);

/* Returns the id by which the process knows itself, which differs in a container. */
int gct_process_own_id(int pid);

/* Sets *age_ns to the time since the process started. Returns false if it has ended. */
bool gct_process_age(int pid, uint64_t *age_ns);

#endif
