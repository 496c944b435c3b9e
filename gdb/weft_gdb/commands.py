"""The commands, and the task and call that they have selected."""

from __future__ import annotations

import re
from typing import Any, Callable

import gdb

from . import tasks
from .calls import Call, calls_of, first_of_user, stack_call, state_of, without_addons
from .description import describe_body
from .entering import enter_body, install_hooks, stands_in_entry
from .expressions import Rewriter
from .frame_filter import install_filter
from .listing import print_tasks
from .memory import Memory, ThreadState
from .running import Interrupted, Waiter, present_place
from .stack import shares_of
from .stepping import Stepper
from .tasks import Task
from .variables import variables_of


class Selection:
    """A suspended call that the user has chosen. Without one, gdb's own frame counts."""
    task: Task | None = None
    call: Call | None = None
    # Choosing another frame or thread in gdb ends the selection.
    made_in: tuple[gdb.InferiorThread, gdb.Frame] | None = None

    def set(self, task: Task, call: Call) -> None:
        if call.stack_frame and task.loop.thread:
            task.loop.thread.switch()
            call.stack_frame.select()
        self.task, self.call = task, call
        self.made_in = (gdb.selected_thread(), gdb.selected_frame())

    def get(self) -> tuple[Task, Call] | None:
        thread = gdb.selected_thread()
        if self.task and (not thread or self.made_in != (thread, gdb.selected_frame())):
            self.task = None
        return (self.task, self.call) if self.task and self.call else None


selection = Selection()


def command(name: str, completer: int = gdb.COMPLETE_NONE,
            runs: bool = False) -> Callable[..., None]:
    """Makes a function a subcommand of `weft`, with its docstring as the help."""
    def register(function: Callable[[Memory, str], None]) -> None:
        class Subcommand(gdb.Command):
            __doc__ = function.__doc__

            def invoke(self, argument: str, from_tty: bool) -> None:
                try:
                    # An `async int main` has callers that count.
                    with gdb.with_parameter("backtrace past-main", True):
                        function(Memory(will_run=runs), argument.strip())
                except gdb.error as error:
                    raise gdb.GdbError(str(error)) from None

        Subcommand("weft " + name, gdb.COMMAND_STACK, completer)
    return register


class Prefix(gdb.Command):
    """Look at Weft's tasks, and step through them."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"There is no command 'weft {argument}'. 'help weft' lists them.")
        gdb.execute("help weft")


Prefix("weft", gdb.COMMAND_STACK, gdb.COMPLETE_COMMAND, True)


def number(text: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise gdb.GdbError(f"'{text}' is not the number of a {what}.")
    return int(text)


def find_task(memory: Memory, text: str) -> Task:
    """The task with this number; for no text, the selected task, or else that of gdb's frame."""
    if text:
        wanted = number(text, "task")
        task = next((each for each in tasks.all_tasks(memory) if each.number == wanted), None)
        if task is None:
            raise gdb.GdbError(f"There is no task {wanted}. 'weft tasks' lists them.")
        return task
    if selected := selection.get():
        return selected[0]
    loop = tasks.present_loop(memory)
    if not loop.running:
        raise gdb.GdbError("This thread runs no task now. Choose one with 'weft task NUMBER'.")
    level = gdb.selected_frame().level()
    address = next((task for task, share in reversed(shares_of(memory, loop).items())
                    if share.calls and level <= share.calls[-1].outermost.level()), loop.running)
    return Task(tasks.number_of(address), address, loop, None)


def find_call(calls: list[Call], text: str) -> Call:
    if not text:
        return first_of_user(calls)
    index = number(text, "frame")
    if index >= len(calls):
        raise gdb.GdbError(f"The task has no frame {index}. 'weft backtrace' lists them.")
    return calls[index]


def current_call(memory: Memory) -> Call:
    if selected := selection.get():
        return selected[1]
    frame = gdb.selected_frame()
    for call in calls_of(memory, find_task(memory, "")) if ThreadState(memory).task else []:
        if call.activation and frame in (call.activation.innermost, call.activation.outermost):
            return call
    return stack_call(frame)


def name_loop(expression: str) -> None:
    value = gdb.parse_and_eval(expression)
    pointer = value.type.strip_typedefs()
    tag = pointer.target().strip_typedefs().tag if pointer.code == gdb.TYPE_CODE_PTR else None
    # A coroutine starts with its loop.
    if tag not in ("weft_loop", "weft_coroutine") or not int(value):
        raise gdb.GdbError(f"'{expression}' does not point to a weft_loop or a weft_coroutine.")
    tasks.named_loops.append(int(value))


@command("tasks", gdb.COMPLETE_EXPRESSION)
def list_tasks(memory: Memory, argument: str) -> None:
    """List the tasks of the loop that each thread is in.
Usage: weft tasks [-all] [LOOP]
-all gives each task a line, also those that look alike.
LOOP, a weft_loop * or a weft_coroutine *, adds a loop that no thread is in."""
    option, _, rest = argument.partition(" ")
    folds = option != "-all"
    if expression := (argument if folds else rest.strip()):
        name_loop(expression)
    loops = tasks.find_loops(memory)
    if not loops:
        raise gdb.GdbError("No thread is in a loop now. Name one: 'weft tasks LOOP'.")
    for loop in loops:
        print_tasks(memory, loop, folds)


@command("backtrace")
def backtrace(memory: Memory, argument: str) -> None:
    """Print a task's calls, innermost first.
Usage: weft backtrace [-full] [TASK | all]
-full also shows the calls inside add-ons."""
    option, _, rest = argument.partition(" ")
    is_full = option == "-full"
    argument = rest.strip() if is_full else argument
    for task in tasks.all_tasks(memory) if argument == "all" else [find_task(memory, argument)]:
        gdb.write(f"Task {task.number}, {state_of(memory, task)}\n")
        calls = calls_of(memory, task)
        shown = list(enumerate(calls)) if is_full else without_addons(calls)
        for index, call in shown:
            gdb.write(f"#{index:<2} {call}\n")
        if len(shown) < len(calls):
            addons = " and ".join(sorted({call.addon for call in calls if call.addon}))
            gdb.write(f"({len(calls) - len(shown)} more inside {addons}: use -full)\n")


def select(memory: Memory, task: Task, frame: str) -> None:
    calls = calls_of(memory, task)
    call = find_call(calls, frame)
    selection.set(task, call)
    index = next(index for index, each in enumerate(calls) if each is call)
    gdb.write(f"Task {task.number}, {state_of(memory, task)}\n#{index:<2} {call}\n")


@command("task")
def select_task(memory: Memory, argument: str) -> None:
    """Select a task for the other weft commands, until the program goes on.
Usage: weft task [TASK]"""
    select(memory, find_task(memory, argument), "")


@command("frame")
def select_frame(memory: Memory, argument: str) -> None:
    """Select a call of the selected task, by its number in "weft backtrace".
Usage: weft frame [FRAME]"""
    select(memory, find_task(memory, ""), argument)


def print_locals(memory: Memory, call: Call) -> None:
    listed = {name: each for name, each in variables_of(memory, call).items() if each.is_listed}
    for name, variable in listed.items():
        try:
            shown = [] if variable.value is None else [variable.value.format_string()]
        except gdb.error as error:
            shown = [f"<{error}>"]
        shown += [f"<{variable.note}>"] if variable.note else []
        gdb.write(f"{name} = {' '.join(shown)}\n")
    if not listed:
        gdb.write("No locals.\n")


@command("locals")
def list_locals(memory: Memory, argument: str) -> None:
    """Print the parameters and locals of a call, by their names in the source.
Usage: weft locals [TASK [FRAME]]
The variable that x hides is listed as x#2."""
    if not argument:
        print_locals(memory, current_call(memory))
        return
    which, _, frame = argument.partition(" ")
    task = find_task(memory, which)
    call = find_call(calls_of(memory, task), frame.strip())
    with tasks.selection_kept():
        if task.loop.thread:
            task.loop.thread.switch()
        print_locals(memory, call)


@command("print", gdb.COMPLETE_EXPRESSION)
def print_expression(memory: Memory, argument: str) -> None:
    """Print an expression, in which names mean what they do in the selected call.
Usage: weft print [/FORMAT] EXPRESSION
The variable that x hides is x#2."""
    form = argument.split()[0] if argument.startswith("/") else ""
    expression = argument[len(form):].strip()
    if not expression:
        raise gdb.GdbError("Usage: weft print [/FORMAT] EXPRESSION")
    call = current_call(memory)
    rewriter = Rewriter(call, variables_of(memory, call))
    gdb.execute(f"print{form} ({rewriter.rewrite(expression)})")
    for name, note in rewriter.notes.items():
        gdb.write(f"'{name}' {note}.\n")


def calls_to_step(memory: Memory) -> list[Call]:
    """The selected call and its callers, or none if it is not that of an async function."""
    if not selection.get() and not ThreadState(memory).task:
        return []
    call = current_call(memory)
    if call.stack_frame and not describe_body(call):
        return []
    calls = calls_of(memory, find_task(memory, ""))
    return calls[calls.index(call):]


def step_once(memory: Memory) -> bool:
    """Returns whether the task stands on a line again."""
    try:
        with Waiter(memory) as waiter:
            selected = selection.get()
            if (not selected or selected[1].stack_frame) and stands_in_entry():
                enter_body(memory, waiter)
            calls = calls_to_step(memory)
            if not calls:
                gdb.execute("next")
                return gdb.selected_thread() is not None
            task = find_task(memory, "")
            reached = Stepper(memory, waiter, task.address, calls).run()
    except Interrupted as interruption:
        gdb.write(f"{interruption}\n")
        return False
    if reached is None:
        outermost = first_of_user(calls[::-1])
        gdb.write(f"Task {task.number} has returned from {outermost.function}.\n")
        return False
    lines = present_place()
    is_same_call = (reached.function, calls[0].site) == (calls[0].function, None)
    gdb.write("\n".join(lines[-1:] if is_same_call else lines) + "\n")
    gdb.execute("display")
    return True


@command("next", runs=True)
def step(memory: Memory, argument: str) -> None:
    """Run the selected call to its next line, across any await, and stop in the same task.
Usage: weft next [COUNT]
If the function returns, it stops in the caller. Other tasks run meanwhile."""
    for _ in range(number(argument, "step") if argument else 1):
        if not step_once(memory):
            break


def on_continue(event: Any) -> None:
    selection.task = None
    tasks.named_loops.clear()


def on_exit(event: Any) -> None:
    on_continue(event)
    tasks.forget_numbers()


install_hooks()
install_filter()
gdb.events.before_prompt.connect(selection.get)
gdb.events.cont.connect(on_continue)
gdb.events.exited.connect(on_exit)
gdb.execute("alias weft bt = weft backtrace")
