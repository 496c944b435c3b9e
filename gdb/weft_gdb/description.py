"""What the debug information says about an async function and its frame."""

from __future__ import annotations

from typing import Iterator, NamedTuple

import gdb

from .bodies import BODY, body_name
from .calls import Call

DEBUG_MEMBER = "weft__debug_v1"


class Declared(NamedTuple):
    """A variable of a function from weftc. weftc/emit/debug.c writes these facts."""
    number: int
    place: str
    first_token: int
    last_token: int
    first_line: int
    last_line: int
    name: str


class Await(NamedTuple):
    token: int
    saved: frozenset[int]


def member_names(of: gdb.Type) -> Iterator[str]:
    for field in of.fields():
        if field.name:
            yield field.name
        else:
            yield from member_names(field.type)


class Description:
    def __init__(self, frame_type: gdb.Type) -> None:
        self.frame_type = frame_type
        self.members = set(member_names(frame_type))
        self.is_macro_form = "weft__header" not in self.members
        self.body_line = 0
        self.variables: list[Declared] = []
        self.awaits: dict[int, Await] = {}
        if DEBUG_MEMBER in self.members:
            facts = self.frame_at(0)[DEBUG_MEMBER].type.target().target()
            for name in member_names(facts):
                self._add(*name.split("_", 1))

    def _add(self, kind: str, rest: str) -> None:
        if kind == "body":
            self.body_line = int(rest)
        elif kind == "variable":
            number, place, first, last, line, last_line, name = rest.split("_", 6)
            self.variables.append(Declared(
                int(number), place, int(first), int(last), int(line), int(last_line), name))
        elif kind == "await":
            state, token, *saved = map(int, rest.split("_"))
            self.awaits[state] = Await(token, frozenset(saved))

    def frame_at(self, address: int) -> gdb.Value:
        frame: gdb.Value = gdb.Value(address).cast(self.frame_type.pointer()).dereference()
        return frame

    def member_of(self, variable: Declared) -> str:
        numbered = f"{variable.name}__weft{variable.number}"
        return numbered if numbered in self.members else variable.name

    def is_heading(self, line: int) -> bool:
        """The code on such a line has not yet loaded the locals from the frame."""
        return line <= self.body_line and any(each.last_line > line for each in self.variables)

    def in_scope(self, state: int) -> list[Declared]:
        token = self.awaits[state].token
        return [each for each in self.variables if each.first_token <= token <= each.last_token]


def block_at(address: int) -> gdb.Block | None:
    try:
        block: gdb.Block | None = gdb.block_for_pc(address)
    except RuntimeError:
        return None
    return block


def enclosing_blocks(block: gdb.Block) -> Iterator[gdb.Block]:
    """From `block` out to that of its function."""
    while not block.is_static and not block.is_global:
        yield block
        if block.function:
            return
        block = block.superblock


def function_of(block: gdb.Block) -> gdb.Symbol | None:
    return next((each.function for each in enclosing_blocks(block) if each.function), None)


def _block_of_await(body: gdb.Block, call: Call) -> gdb.Block:
    function = function_of(body)
    blocks = []
    for entry in (function.symtab.linetable().line(call.line) or []) if function else []:
        block = block_at(entry.pc)
        # The line may start with something inlined.
        while block and (owner := function_of(block)):
            if owner.name == BODY + call.function:
                blocks.append(block)
                break
            block = list(enclosing_blocks(block))[-1].superblock
    return max(blocks, key=lambda each: len(list(enclosing_blocks(each))),
               default=body.static_block)


def block_of(call: Call) -> gdb.Block | None:
    """The innermost block round the call's line, or None without debug information."""
    if call.site:
        body = block_at(call.site.body)
        return _block_of_await(body, call) if body else None
    try:
        return call.stack_frame.block() if call.stack_frame else None
    except RuntimeError:
        return None


def describe(function: str, block: gdb.Block | None) -> Description | None:
    """None unless `function` is async, and is defined in the file that `block` is in."""
    if block is None:
        return None
    name = "weft__frame_" + function
    symbol = gdb.lookup_symbol(name, block, gdb.SYMBOL_STRUCT_DOMAIN)[0]
    # gdb goes on to other files, where a static function may have the same name.
    if symbol is None or symbol.symtab.static_block().start != block.static_block.start:
        return None
    return Description(symbol.type)


def is_entry(call: Call) -> bool:
    """For a call of an async function: it is on the C stack, but its body is not."""
    return call.stack_frame is not None and body_name(call.stack_frame) is None


def describe_body(call: Call) -> Description | None:
    """None unless the call is suspended, or runs the body of an async function."""
    return None if is_entry(call) else describe(call.function, block_of(call))
