"""Tests the guide to language modules. Each real module has tests of its own."""

import re
import subprocess

from boehm import needs_boehm
from harness import ROOT

pytestmark = needs_boehm
LANGUAGES = ROOT / "adapters" / "boehm" / "languages"
GUIDE = (ROOT / "docs" / "languages.md").read_text()


def test_the_guides_module_compiles():
    (module,) = re.findall(r"```c\n(.*?)```", GUIDE, re.S)
    options = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE"]
    includes = ["-I", LANGUAGES, "-I", ROOT / "include"]
    subprocess.run(["cc", *options, *includes, "-xc", "-"], input=module.encode(), check=True)


def test_the_guide_has_every_hook():
    hooks = re.findall(r"\(\*(\w+)\)\(", (LANGUAGES / "language.h").read_text())
    assert "recognise" in hooks
    assert [hook for hook in hooks if f"`{hook}`" not in GUIDE] == []
