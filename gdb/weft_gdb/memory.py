"""Reads the library's structures. It needs no debug information and calls nothing in the program,
so a stripped library and a core file will do."""

from __future__ import annotations

import struct
from typing import Iterator, NamedTuple

import gdb

PAGE_SIZE = 4096
LAYOUT = "weft__layout_v3"


class Layout(NamedTuple):
    """The table in src/core/layout.c."""
    pointer_size: int
    thread_link: int
    thread_task: int
    thread_captured: int
    context_loop: int
    context_stack_top: int
    loop_root: int
    loop_owned: int
    loop_first_ready: int
    scope_parent: int
    scope_sibling: int
    scope_children: int
    scope_tasks: int
    scope_kind: int
    scope_cancelled: int
    task_wait_kind: int
    task_next_ready: int
    task_member: int
    task_scope: int
    wait_kind_name: int


class Site(NamedTuple):
    """Where a frame stands: at its start, which is state 0, or at an await."""
    function: str
    body: int
    file: str
    line: int
    state: int


def address_of(symbol: str) -> int:
    with gdb.with_parameter("language", "c"):
        return int(gdb.parse_and_eval(f"(unsigned long)&{symbol}"))


def has_layout() -> bool:
    try:
        address_of(LAYOUT)
    except gdb.error:
        return False
    return True


class Memory:
    """One program's memory. Sites and frames are laid out as in weft/convention.h."""

    def __init__(self, will_run: bool) -> None:
        """Unless the program will run meanwhile, it reads whole pages and keeps them."""
        self._pages: dict[int, bytes] | None = None if will_run else {}
        if gdb.selected_thread() is None:
            raise gdb.GdbError("There is no process or core file to find tasks in.")
        try:
            table = address_of(LAYOUT)
        except gdb.error:
            raise gdb.GdbError(
                f"There is no symbol {LAYOUT}: the program has not loaded libweft, "
                "is stripped, or has a libweft of another version.") from None
        self._inferior = gdb.selected_inferior()
        raw = self._read(table, 4 * len(Layout._fields))
        # The first entry is a small number, which gives the byte order away.
        self._order = "<" if raw[0] else ">"
        self.layout = Layout(*struct.unpack(f"{self._order}{len(Layout._fields)}I", raw))
        self._pointer = "Q" if self.layout.pointer_size == 8 else "I"
        self._sites: dict[int, Site] = {}
        self._texts: dict[int, str] = {}

    def _read(self, address: int, size: int) -> bytes:
        page, offset = divmod(address, PAGE_SIZE)
        if self._pages is None or offset + size > PAGE_SIZE:
            return bytes(self._inferior.read_memory(address, size))
        if page not in self._pages:
            try:
                self._pages[page] = bytes(self._inferior.read_memory(page * PAGE_SIZE, PAGE_SIZE))
            except gdb.error:
                return bytes(self._inferior.read_memory(address, size))
        return self._pages[page][offset:offset + size]

    def _unpack(self, form: str, address: int) -> tuple[int, ...]:
        form = self._order + form.replace("P", self._pointer)
        return struct.unpack(form, self._read(address, struct.calcsize(form)))

    def pointer(self, address: int) -> int:
        return self._unpack("P", address)[0]

    def byte(self, address: int) -> int:
        return self._unpack("B", address)[0]

    def flag(self, address: int) -> bool:
        return self.byte(address) != 0

    def text(self, address: int) -> str:
        if address not in self._texts:
            value = gdb.Value(address).cast(gdb.lookup_type("char").pointer())
            self._texts[address] = value.string("utf-8", "replace")
        return self._texts[address]

    def site(self, frame: int) -> Site:
        address = self.pointer(frame)
        if address not in self._sites:
            function, file, line, state = self._unpack("PPII", address)
            body, name = self._unpack("PP", function)
            self._sites[address] = Site(self.text(name), body, self.text(file), line, state)
        return self._sites[address]

    def parent_slot(self, frame: int) -> int:
        return frame + self.layout.pointer_size

    def _follow(self, first: int, offset: int, end: int) -> Iterator[int]:
        """A program may be stopped halfway through changing a list, or have overwritten it."""
        seen = {0, end}
        while first not in seen:
            seen.add(first)
            yield first
            first = self.pointer(first + offset)

    def chain(self, frame: int) -> Iterator[int]:
        """A frame, the one that awaits it, and so on."""
        return self._follow(frame, self.layout.pointer_size, 0)

    def ready_tasks(self, loop: int) -> Iterator[int]:
        first = self.pointer(loop + self.layout.loop_first_ready)
        return self._follow(first, self.layout.task_next_ready, 0)

    def items(self, head: int, node_offset: int) -> Iterator[int]:
        return (node - node_offset for node in self._follow(self.pointer(head), 0, head))


class ThreadState:
    """What the library keeps for the selected thread. Each property is read afresh."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._layout = memory.layout
        try:
            self._thread = address_of("weft__this_thread")
            self._context = address_of("weft__current")
        except gdb.error as error:
            raise gdb.GdbError(f"gdb cannot read Weft's thread-local variables: {error}") from None

    @property
    def loop(self) -> int:
        return self._memory.pointer(self._context + self._layout.context_loop)

    @property
    def task(self) -> int:
        return self._memory.pointer(self._thread + self._layout.thread_task)

    @property
    def link(self) -> int:
        """Nonzero while the callers of a call that has suspended are returning."""
        return self._memory.pointer(self._thread + self._layout.thread_link)

    @property
    def last_linked(self) -> int:
        """The outermost frame so far of the suspension under way, or 0."""
        link = self.link
        return 0 if link in (0, self.task) else link - self._layout.pointer_size

    @property
    def captured(self) -> int:
        return self._memory.pointer(self._thread + self._layout.thread_captured)

    @property
    def stack_top(self) -> int:
        """The stack pointer of the scheduler's caller."""
        return self._memory.pointer(self._context + self._layout.context_stack_top)
