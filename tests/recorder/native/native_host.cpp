// A native program for the tests of symbol names. It does what its arguments say, in order. Each
// stretch of work begins with a sync_point.
//
//     own       work in a C++ function of the program
//     FILE.so   load that plugin, work in it, and unload it
//     fork      go on in a child, and wait for it
//     linger    go on in a child, which at its end waits for standard input to close
//     flood     emit several megabytes of events
//     kill      die of SIGKILL
#include <gctrail/record.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

namespace shapes
{
template <typename Number> __attribute__((noinline)) Number spin(Number rounds)
{
    Number state = 1;
    while (rounds-- > 0)
        state = state * 6364136223846793005U + 1;
    return state;
}
} // namespace shapes

static volatile uint64_t rounds = 2000000;
static volatile uint64_t sink;

static void work_in(uint64_t (*work)(uint64_t))
{
    gct_emit_sync_point(0);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 16; clock() < end;)
        sink = work(rounds);
}

static void work_in_plugin(const std::string &path)
{
    void *plugin = dlopen(path.c_str(), RTLD_NOW);
    if (!plugin)
        abort();
    work_in(reinterpret_cast<uint64_t (*)(uint64_t)>(dlsym(plugin, "work")));
    dlclose(plugin);
}

static void flood()
{
    uint64_t noise = 1;
    for (int i = 0; i < 200000; i++)
        gct_emit_counter_uint(1, noise = noise * 6364136223846793005U + 1);
}

// Forks and returns in the child. The parent ends when the returned descriptor is closed.
static int leave_parent()
{
    int ends[2];
    char byte = 0;
    if (pipe(ends) != 0)
        abort();
    pid_t child = fork();
    close(ends[child == 0 ? 0 : 1]);
    if (child > 0)
        exit(static_cast<int>(read(ends[0], &byte, 1)));
    return ends[1];
}

int main(int count, char **arguments)
{
    gct_start_from_env(nullptr);
    int parents_pipe = -1;
    for (int i = 1; i < count; i++) {
        const std::string step = arguments[i];
        if (step == "own")
            work_in(shapes::spin<uint64_t>);
        else if (step == "fork" && fork() > 0)
            return wait(nullptr) < 0;
        else if (step == "linger")
            parents_pipe = leave_parent();
        else if (step == "flood")
            flood();
        else if (step == "kill")
            raise(SIGKILL);
        else if (step != "fork")
            work_in_plugin(step);
    }
    char byte = 0;
    return close(parents_pipe) == 0 && read(STDIN_FILENO, &byte, 1) != 0;
}
