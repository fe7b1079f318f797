"""Generates programs that leak or are healthy, to measure how often `gctrail leaks` is right.

plan.py turns a seed into the plan of a program, which also states the truth about it. on_mono.py
and on_libgc.py write a plan as C# and as C, from the statements in steps.py that both languages
share. trial.py compiles and records a program, and compares the answer with the truth.

tests/cli also uses this package, so it imports nothing from the rest of bench/."""
