"""Makes variants of the installed libgc that behave like other builds of it."""

import re
import struct
import subprocess
from pathlib import Path

from boehm import ADAPTERS, PROGRAMS, SOURCES

SHT_DYNSYM, STT_FUNC, STV_PROTECTED = 11, 2, 3


def installed_libgc():
    libraries = subprocess.check_output(["ldd", PROGRAMS / "holders"], text=True)
    return Path(re.search(r"/\S*libgc\.so\S*", libraries)[0])


def bind_own_calls(folder, pattern=".*"):
    """Copies libgc into the folder, so that its own calls to matching functions bypass interposing.

    -Bsymbolic-functions has that effect on all functions, and inlining has it on some. The copy
    marks the symbols as protected, which makes the dynamic linker bind them within the library."""
    original = installed_libgc()
    image = bytearray(original.read_bytes())
    (table,), (count,) = struct.unpack_from("Q", image, 40), struct.unpack_from("H", image, 60)
    sections = [struct.unpack_from("4xI16xQQI", image, table + 64 * i) for i in range(count)]
    ((_, start, size, link),) = [section for section in sections if section[0] == SHT_DYNSYM]
    for symbol in range(start, start + size, 24):
        name_at, info, section = struct.unpack_from("IBxH", image, symbol)
        name_at += sections[link][1]
        name = image[name_at : image.index(0, name_at)].decode()
        if info & 15 == STT_FUNC and section != 0 and re.fullmatch(pattern, name):
            image[symbol + 5] = STV_PROTECTED
    (folder / original.name).write_bytes(image)


def link_statically(program, source, *options, additions=()):
    """Links as docs/boehm.md says. The objects in `additions` become part of libgc."""
    archive = subprocess.check_output(["cc", "-print-file-name=libgc.a"], text=True).strip()
    renamed = program.with_suffix(".a")
    renamed.write_bytes(Path(archive).read_bytes())
    stubs = ADAPTERS / "libgctrail-boehm-link.a"
    whole = ["-Wl,--whole-archive", renamed, "-Wl,--no-whole-archive"]
    for command in (
        ["ar", "r", renamed, *additions],
        ["objcopy", f"--redefine-syms={ADAPTERS}/boehm-renames.txt", renamed],
        ["cc", "-O2", "-g", "-D_GNU_SOURCE", *options, "-o", program, SOURCES / source, stubs]
        + (whole if additions else [renamed]),
    ):
        subprocess.run(command, check=True)
    return program
