"""Tests that the adapters leave no work to libgc, and none of their settings to Mono's embedder."""

import subprocess

import pytest

from boehm import needs_boehm
from harness import gctrail, not_sanitized
from mono import needs_mono

LISTS_ROOTS = r"""
#define _GNU_SOURCE
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int print(struct dl_phdr_info *module, size_t size, void *data)
{
    const ElfW(Phdr) *first = module->dlpi_phdr;
    for (const ElfW(Phdr) *at = first; at < first + module->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD && (at->p_flags & PF_W))
            printf("%s=%d\n", basename(module->dlpi_name),
                   GC_is_tmp_root((char *)module->dlpi_addr + at->p_vaddr + at->p_memsz - 16));
    return 0;
}

static int is_not_libc(const char *path, void *start, size_t size)
{
    return strcmp(basename(path), "libc.so.6") != 0;
}

int main(int argc, char **argv)
{
    GC_INIT();
    if (argc > 1)
        GC_register_has_static_roots_callback(is_not_libc);
    GC_gcollect();
    return dl_iterate_phdr(print, NULL);
}
"""

# The limit on file sizes ends the recording, and the recorder then says so on its stderr.
EMBEDDER = r"""
#include <mono/jit/jit.h>
#include <mono/metadata/mono-gc.h>
#include <mono/metadata/profiler.h>
#include <mono/utils/mono-logger.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static void print(const char *domain, const char *level, const char *text, int fatal, void *data)
{
    printf("%.8s\n", text);
}

int main(void)
{
    int errors[2];
    if (pipe(errors) != 0 || dup2(errors[1], STDERR_FILENO) < 0)
        return 1;
    mono_trace_init();
    mono_trace_set_log_handler(print, NULL);
    mono_profiler_load("gctrail");
    mono_jit_init("host");
    mono_gc_collect(0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1});
    while (poll(&(struct pollfd){errors[0], POLLIN}, 1, 0) == 0)
        mono_gc_collect(0);
    mono_trace_set_mask_string("gc");
    mono_gc_collect(0);
    puts("log on");
    mono_trace_set_level_string("info");
    mono_gc_collect(0);
}
"""


def build(source, package):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", package], text=True)
    command = ["cc", "-xc", "-", "-o", "program", *flags.split()]
    subprocess.run(command, input=source, text=True, check=True)


class TestLibgc:
    pytestmark = needs_boehm

    @pytest.mark.parametrize("options", ["--level gc", "--heap"])
    @pytest.mark.parametrize("arguments, libc_is_scanned", [([], "1"), (["filter"], "0")])
    def test_the_adapters_data_is_not_scanned(self, options, arguments, libc_is_scanned):
        build(LISTS_ROOTS, "bdw-gc")
        done = gctrail("record", *options.split(), "--", "./program", *arguments)
        is_scanned = dict(line.split("=") for line in done.stdout.decode().splitlines())
        assert is_scanned["libgctrail-boehm-adapter.so"] == "0"
        assert is_scanned["libc.so.6"] == libc_is_scanned


class TestMono:
    pytestmark = needs_mono

    @not_sanitized
    def test_an_embedder_keeps_its_log_after_the_recording_has_stopped(self):
        build(EMBEDDER, "mono-2")
        assert gctrail("record", "--level", "gc", "--", "./program").stdout == b"log on\nGC_MINOR\n"
