"""Rewrites the names in an expression so that gdb evaluates it as a call would."""

from __future__ import annotations

import re

import gdb

from .calls import Call
from .description import block_of
from .variables import Variable

# Each alternative but the last is something that looks like a variable's name and is not.
TOKEN = re.compile(r"""
      "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
    | (?:\.|->|::|\b(?:struct|union|enum)\b) \s* [\w$]+
    | [\d$][\w$]* | [\w$]+(?=\s*::)
    | (?P<name> \w[\w$]* (?:\#\d+)? )
""", re.VERBOSE)


class Rewriter:
    def __init__(self, call: Call, variables: dict[str, Variable]) -> None:
        self._call = call
        self._variables = variables
        self._bound = 0
        self.notes: dict[str, str] = {}

    def rewrite(self, expression: str) -> str:
        return TOKEN.sub(lambda token: self._name(token["name"]) if token["name"] else token[0],
                         expression)

    def _bind(self, value: gdb.Value) -> str:
        """By address if it has one, so that `&` and assignments reach the object."""
        self._bound += 1
        name = f"_weft_{self._bound}"
        address = value.address
        # weftc gives the members of a frame their types through typedefs of its own.
        if value.type.code == gdb.TYPE_CODE_TYPEDEF and value.type.name.startswith("weft__"):
            address = None if address is None else address.cast(value.type.target().pointer())
        gdb.set_convenience_variable(name, value if address is None else address)
        return f"${name}" if address is None else f"(*${name})"

    def _name(self, name: str) -> str:
        variable = self._variables.get(name)
        if variable is None:
            return self._other_name(name)
        if variable.value is None:
            raise gdb.GdbError(f"'{name}' is {variable.note} at this point of "
                               f"{self._call.function}.")
        if variable.note:
            self.notes[name] = variable.note
        # A variable in a register can be assigned to only by its own name.
        if variable.c_name and variable.value.address is None and "#" not in name:
            return variable.c_name
        return self._bind(variable.value)

    def _other_name(self, name: str) -> str:
        """gdb would look it up from its selected frame, whose locals may hide a global."""
        block = block_of(self._call)
        symbol = gdb.lookup_symbol(name, block)[0] if block else None
        if block and symbol and symbol.needs_frame:
            symbol = gdb.lookup_symbol(name, block.static_block)[0]
        if symbol and symbol.addr_class != gdb.SYMBOL_LOC_TYPEDEF:
            # A thread-local variable needs a frame only to choose the thread.
            return self._bind(symbol.value(gdb.selected_frame()))
        found_by_gdb = gdb.lookup_symbol(name)[0]
        if "#" in name or (found_by_gdb and found_by_gdb.needs_frame):
            raise gdb.GdbError(f'No symbol "{name}" at this point of {self._call.function}.')
        return name
