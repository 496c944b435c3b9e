"""Turns a program from Csmith into one that suspends everywhere and computes the same."""

import re

DECLARATION = re.compile(r"^static (?=.*\bfunc_\d+\()")
CALL = re.compile(r"\b(?=func_\d+\()")


def make_async(program):
    """Makes every function async, awaits every call, and yields between statements."""
    lines = []
    in_function = at_statement = False
    for line in program.splitlines():
        code = re.sub(r"/\*.*?\*/", "", line).strip()
        if DECLARATION.match(line):
            line = DECLARATION.sub("static async ", line)
        elif line.startswith("int main"):
            line = "async " + line
        elif line.startswith(("{", "}")):
            in_function = line.startswith("{") and "func_" in lines[-1] + line
        elif not line.startswith(" *"):
            line = CALL.sub("await ", line)
            if in_function and at_statement and code and not code.startswith("else"):
                line = "await weft_yield(); " + line
        at_statement = code.endswith((";", "{", "}")) if code else at_statement
        lines.append(line)
    return "#include <weft.h>\n" + "\n".join(lines) + "\n"
