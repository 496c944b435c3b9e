"""Makes gdb's own `backtrace` show an async call once, by its name and with its parameters."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

import gdb
from gdb.FrameDecorator import FrameDecorator

from .bodies import Activation, activations
from .calls import stack_call
from .memory import Memory, has_layout
from .variables import parameters_of


class Argument(NamedTuple):
    name: str
    shown: gdb.Value | str

    def symbol(self) -> str:
        return self.name

    def value(self) -> gdb.Value | str:
        return self.shown


class AsyncCall(FrameDecorator):
    def __init__(self, base: FrameDecorator, call: Activation) -> None:
        super().__init__(base)
        self._call = call

    def function(self) -> str | None:
        return self._call.function

    def frame_args(self) -> Iterable[object] | None:
        try:
            parameters = parameters_of(Memory(will_run=True), stack_call(self._call.innermost))
        except (gdb.error, gdb.GdbError):
            return None
        return [Argument(each.name, each.value) for each in parameters if each.value is not None]


class Filter:
    name = "weft"
    priority = 100

    def __init__(self) -> None:
        self._is_wanted = True

    @property
    def enabled(self) -> bool:
        """Any filter changes how gdb prints, so a program without Weft gets none."""
        return self._is_wanted and has_layout()

    @enabled.setter
    def enabled(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted

    def filter(self, decorated: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        by_level = {}

        def frames() -> Iterator[gdb.Frame]:
            for each in decorated:
                by_level[each.inferior_frame().level()] = each
                yield each.inferior_frame()

        for call in activations(frames()):
            base = by_level[call.innermost.level()]
            yield AsyncCall(base, call) if call.function else base


def install_filter() -> None:
    gdb.frame_filters[Filter.name] = Filter()
