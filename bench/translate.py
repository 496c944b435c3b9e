#!/usr/bin/env python3
"""Usage: bench/translate.py WEFTC

Measures what weftc adds to a compile, and how its own cost grows with the awaits of a function.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

INCLUDE = f"-I{Path(__file__).resolve().parent.parent / 'include'}"
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "weft"))
RUNS = 3

HANDLER = """async int handler{n}(weft_stream *peer, int limit) {{
    char *line = malloc(256);
    if (!line)
        return -ENOMEM;
    defer free(line);
    long total = 0;
    for (int i = 0; i < limit; i++) {{
        ssize_t count = await weft_read(peer, line, 255);
        if (count <= 0)
            return (int)count;
        line[count] = '\\0';
        if (strcmp(line, "quit {n}") == 0)
            break;
        total += strtol(line, NULL, 10);
        int length = snprintf(line, 256, "%ld\\n", total);
        if (await weft_write(peer, line, (size_t)length) < 0)
            return -1;
    }}
    return 0;
}}
"""


def measure(command: list[str]) -> tuple[float, int]:
    """Returns the seconds that a command takes, and its largest process in KiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss


def medians(commands: list[list[str]]) -> list[tuple[float, float]]:
    """Runs the commands in turn, several times over."""
    rounds = [[measure(command) for command in commands] for _ in range(RUNS)]
    return [(statistics.median(run[0] for run in runs), statistics.median(run[1] for run in runs))
            for runs in zip(*rounds)]


def added_time(weftc: str, folder: Path) -> None:
    source = folder / "handlers.c"
    source.write_text(HEADERS + "".join(HANDLER.format(n=n) for n in range(100)))
    print("2,000 lines, all in async functions. The plain compile drops the awaits and defers.")
    for compiler in ("gcc", "clang"):
        for level in ("-O0", "-O2"):
            command = [compiler, level, INCLUDE, str(source)]
            lowered = str(folder / "lowered.i")
            subprocess.run([weftc, *command, "-E", "-o", lowered], check=True)
            output = ["-c", "-o", str(folder / "out.o")]
            plain, generated, whole = (seconds for seconds, _ in medians([
                [*command, "-DWEFT_EDITOR", *output],
                [compiler, level, "-w", lowered, *output],
                [weftc, *command, *output]]))
            print(f"  {compiler:5} {level}: plain {plain:.2f} s, generated code {generated:.2f} s, "
                  f"through weftc {whole:.2f} s, of which weftc {whole - generated:.2f} s")


def growth(weftc: str, folder: Path) -> None:
    counts = (100, 1000, 10000)
    commands = []
    for count in counts:
        source = folder / f"awaits{count}.c"
        steps = "".join(f"long v{n} = await step({n}); if (v{n} < 0) return -1; total += v{n};\n"
                        for n in range(count))
        source.write_text(f"{HEADERS}async long step(int);\n"
                          f"async long run(void) {{ long total = 0;\n{steps}return total; }}\n")
        commands.append([weftc, "--emit", "gcc", INCLUDE, str(source)])
    print("One function, with --emit")
    for count, (seconds, memory) in zip(counts, medians(commands)):
        print(f"  {count:5} awaits: {seconds:.2f} s, {memory / 1024:.0f} MiB")


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        added_time(sys.argv[1], Path(folder))
        growth(sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
