#!/usr/bin/env python3
"""Compiles the manual's samples, and checks that the reference has each public function."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLE = re.compile(r"^( *)```(c|cpp|c\+\+)[ \t]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
FLAGS = ["-fsyntax-only", "-Iinclude", "-Wall", "-Wextra", "-Werror"]
FLAGS += ["-Wno-unused-function", "-Wno-unused-parameter"]
C = ["gcc", "-xc", "-std=gnu11"]
CPP = ["g++", "-xc++", "-std=c++17"]


def compile_samples(page: Path) -> list[bool]:
    text = page.read_text()
    results = []
    for sample in SAMPLE.finditer(text):
        line = text.count("\n", 0, sample.start(3)) + 1
        source = f'#line {line} "{page}"\n{sample[3]}'
        compiler = C if sample[2] == "c" else CPP
        results.append(subprocess.run([*compiler, *FLAGS, "-"], input=source, text=True))
    return [result.returncode == 0 for result in results]


def public_functions() -> set[str]:
    """As the compiler sees them. An exported X_sized is described by its inline wrapper, X."""
    source = "".join(f'#include "{header}"\n' for header in Path("include/takt").glob("*.h"))
    with tempfile.NamedTemporaryFile("r") as listing:
        command = [*C, *FLAGS, "-aux-info", listing.name, "-"]
        subprocess.run(command, input=source, text=True, check=True)
        names = re.findall(r"^/\* \S*include/takt/.*?(\w+) \((?!\*)", listing.read(), re.MULTILINE)
    return {name.removesuffix("_sized") for name in names}


def described_functions(man: Path) -> set[str]:
    """Doxygen lists every function, but gives a subsection only to one that has a comment."""
    text = "".join(page.read_text() for page in man.glob("*.h.3takt"))
    return set(re.findall(r"^\.SS .*?(\w+) \(", text, re.MULTILINE))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("man", type=Path, help="the folder of generated man pages")
    man = parser.parse_args().man
    pages = [*Path().glob("*.md"), *Path("docs").rglob("*.md")]
    samples = [result for page in sorted(pages) for result in compile_samples(page)]
    functions = public_functions()
    bare = sorted(functions - described_functions(man))
    for name in bare:
        print(f"{name} has no /** comment */ above it")
    print(f"docs: {sum(samples)} of {len(samples)} samples compile; "
          f"{len(functions) - len(bare)} of {len(functions)} functions are in the reference")
    return 0 if samples and all(samples) and functions and not bare else 1


if __name__ == "__main__":
    sys.exit(main())
