"""The locals of a call by the user's names, wherever each one is kept."""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterator, NamedTuple

import gdb

from .bodies import frame_argument
from .calls import Call
from .description import (Description, block_of, describe, describe_body, enclosing_blocks,
                          member_names)
from .memory import Memory


class Variable(NamedTuple):
    name: str
    # Where it is declared.
    line: int
    # None if it is lost, and then `note` says why.
    value: gdb.Value | None
    note: str = ""
    # What gdb itself calls it, if it is a C variable of a call on the stack.
    c_name: str | None = None
    # The macro form's pointer to its frame is there for expressions only.
    is_listed: bool = True


def _symbols(block: gdb.Block | None) -> Iterator[gdb.Symbol]:
    for each in enclosing_blocks(block) if block else []:
        found = [symbol for symbol in each if symbol.is_variable or symbol.is_argument]
        yield from sorted(reversed(found), key=lambda symbol: -int(symbol.line))


def _users_name(symbol: gdb.Symbol) -> str | None:
    if symbol.name.startswith(("weft__", "__func__", "__PRETTY_FUNCTION__", "__FUNCTION__")):
        return None
    return re.sub(r"__weft\d+$", "", symbol.name)


def _points_to_locals(symbol: gdb.Symbol, call: Call) -> bool:
    pointer = symbol.type.strip_typedefs()
    return bool(pointer.code == gdb.TYPE_CODE_PTR
                and pointer.target().tag == "weft__locals_" + call.function)


def _macro_variables(call: Call, block: gdb.Block | None, frame: gdb.Value) -> Iterator[Variable]:
    members = frame["locals"]
    for name in reversed(list(member_names(members.type))):
        yield Variable(name, 0, members[name])
    for symbol in _symbols(block):
        if _users_name(symbol) and _points_to_locals(symbol, call):
            yield Variable(symbol.name, 0, members.address, is_listed=False)


def _unsaved_macro_variables(call: Call, block: gdb.Block | None) -> Iterator[Variable]:
    for symbol in _symbols(block):
        if not _users_name(symbol) or _points_to_locals(symbol, call) or symbol.line > call.line:
            continue
        if symbol.addr_class == gdb.SYMBOL_LOC_STATIC:
            yield Variable(symbol.name, symbol.line, symbol.value())
        else:
            yield Variable(symbol.name, symbol.line, None, "not saved")


def _suspended_variables(call: Call, state: int) -> Iterator[Variable]:
    block = block_of(call)
    description = describe(call.function, block)
    if description is None or not (description.is_macro_form or description.awaits):
        raise gdb.GdbError(f"There is no debug information for {call.function}: compile with -g.")
    frame = description.frame_at(call.frame)
    if description.is_macro_form:
        yield from _unsaved_macro_variables(call, block) if state else []
        yield from _macro_variables(call, block, frame)
        return
    statics = {(_users_name(symbol), symbol.line): symbol for symbol in _symbols(block)
               if symbol.addr_class in (gdb.SYMBOL_LOC_STATIC, gdb.SYMBOL_LOC_CONST)}
    for each in reversed(description.in_scope(state)):
        if each.place == "frame" or each.number in description.awaits[state].saved:
            yield Variable(each.name, each.first_line, frame[description.member_of(each)])
        elif each.place != "static":
            yield Variable(each.name, each.first_line, None, "not saved")
        elif symbol := statics.get((each.name, each.first_line)):
            yield Variable(each.name, each.first_line, symbol.value())
        else:
            yield Variable(each.name, each.first_line, None, "optimized out")


def _c_variables(call: Call, frame: gdb.Frame) -> Iterator[Variable]:
    for symbol in _symbols(block_of(call)):
        name = _users_name(symbol)
        # Code that is deferred stands at the end of its block, but keeps its line.
        is_declared = symbol.is_argument or symbol.line <= call.line
        if name and is_declared and not _points_to_locals(symbol, call):
            yield Variable(name, symbol.line, symbol.value(frame), c_name=symbol.name)


def _own_frame(memory: Memory, call: Call, frame: gdb.Frame) -> int | None:
    """None if the compiler has lost track of it, or the prologue has not yet stored it."""
    address = call.frame or frame_argument(frame)
    try:
        return address if address and memory.site(address).function == call.function else None
    except RuntimeError:
        return None


def _keyword_variables(memory: Memory, call: Call, description: Description,
                       on_stack: list[Variable], address: int | None) -> list[Variable]:
    found = on_stack
    site = memory.site(address) if address else None
    if site:
        saved = description.awaits[site.state].saved
        lost = {(each.name, each.first_line) for each in description.in_scope(site.state)
                if each.place == "stack" and each.number not in saved}
        note = f"may be stale: not saved across line {site.line}"
        found = [each._replace(note=note) if (each.name, each.line) in lost else each
                 for each in found]
    for each in description.variables:
        is_visible = each.first_token == 0 or each.first_line <= call.line <= each.last_line
        if each.place != "frame" or not is_visible:
            continue
        value = description.frame_at(address)[description.member_of(each)] if address else None
        found.insert(0, Variable(each.name, each.first_line, value,
                                 "" if address else "optimized out"))
    order = {(each.name, each.first_line): each.number for each in description.variables}
    return sorted(found, key=lambda each: (-each.line, -order.get((each.name, each.line), 0)))


def _running_variables(memory: Memory, call: Call, frame: gdb.Frame) -> list[Variable]:
    on_stack = list(_c_variables(call, frame))
    description = describe_body(call)
    if description is None:
        return on_stack
    address = _own_frame(memory, call, frame)
    if address and description.is_heading(call.line):
        site = memory.site(address)
        return list(_suspended_variables(call._replace(frame=address), site.state))
    if not description.is_macro_form:
        return _keyword_variables(memory, call, description, on_stack, address)
    members = _macro_variables(call, block_of(call), description.frame_at(address or 0))
    if address:
        return on_stack + list(members)
    return on_stack + [each._replace(value=None, note="optimized out") for each in members]


def parameters_of(memory: Memory, call: Call) -> list[Variable]:
    """As they are now. The macro form has none: they are members of its frame like any other."""
    description = describe_body(call)
    names = [each.name for each in description.variables
             if each.first_token == 0] if description else []
    # The outermost variable of each name comes first.
    found = list(variables_of(memory, call).values()) if names else []
    return [each for name in names for each in [v for v in found if v.name == name][:1]]


def variables_of(memory: Memory, call: Call) -> dict[str, Variable]:
    """In the order of declaration. The one that `x` hides is `x#2`, and so on outwards."""
    if call.site:
        innermost_first = list(_suspended_variables(call, call.site.state))
    else:
        assert call.stack_frame
        innermost_first = _running_variables(memory, call, call.stack_frame)
    counts: Counter[str] = Counter()
    named = []
    for variable in innermost_first:
        counts[variable.name] += 1
        count = counts[variable.name]
        named.append((variable.name + (f"#{count}" if count > 1 else ""), variable))
    return dict(reversed(named))
