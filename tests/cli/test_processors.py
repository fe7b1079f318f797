"""Tests that gctrail gives the same answers on an emulated x86-64 CPU that lacks one feature.

QEMU has AVX2 but not AVX-512. It refuses most instructions of a feature that is switched off, and
runs LZCNT and TZCNT as the older instructions with the same encoding, as real processors do."""

import json
import os
import platform
import shutil
import subprocess

import pytest

from harness import BUILD, EXAMPLE, FIXTURES, GCTRAIL, gctrail, not_sanitized

pytestmark = [
    pytest.mark.extended,
    not_sanitized,
    pytest.mark.only_when(platform.machine() == "x86_64", reason="the vector code is for x86-64"),
    pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-user is not installed"),
]
# QEMU's name for LZCNT is ABM.
each_processor = pytest.mark.parametrize(
    "processor", ["max", *(f"max,-{name}" for name in ("avx2", "bmi1", "bmi2", "abm", "popcnt"))]
)

# If glibc finds AVX2, it uses some other features without testing for them.
PLAIN_LIBC = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-SSE4_2"}


def emulate(processor, *command, **variables):
    done = subprocess.run(
        ["qemu-x86_64", "-cpu", processor, *command],
        env={**os.environ, **PLAIN_LIBC, **variables},
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


# These two tests avoid libzstd, which assumes that BMI2 implies BMI1 and LZCNT.
@each_processor
def test_an_mlpd_capture_reads_the_same(processor):
    question = "grep", FIXTURES / "mlpd" / "v17.mlpd", "--format", "csv"
    assert emulate(processor, GCTRAIL, *question) == gctrail(*question).stdout


@each_processor
def test_the_avx2_encoder_runs_only_with_every_feature(processor):
    said = emulate(processor, BUILD / "tests" / "test_format_columns").decode()
    outcome = "OK" if processor == "max" else "SKIPPED"
    assert f" {outcome} ] avx2_gives_the_same_bytes" in said


def test_the_first_x86_64_processors_record_and_read():
    emulate("qemu64", EXAMPLE, "--threads", "1", "--steps", "20000", GCTRAIL="level=objects")
    question = "check", "trace.gct", "--format", "json"
    answer = emulate("qemu64", GCTRAIL, *question)
    assert answer == gctrail(*question).stdout and json.loads(answer)["summary"]["events"] > 20000
