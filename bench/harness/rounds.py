"""Runs a row: finds each entrant's count, then runs them all in turn, round after round."""

import random

from .machine import BenchError, Machine
from .measure import measure, seconds_an_operation, system_calls_a_round_trip
from .model import Entrant, Result, Row, Sample
from .rows import SYSTEM_CALLS

# No real operation is this fast, not even the transfer of one byte.
LEAST_SECONDS_AN_OPERATION = 1e-11


def calibrate(machine: Machine, row: Row, entrant: Entrant) -> int:
    count = row.count
    while row.seconds:
        each = seconds_an_operation(measure(machine, row, entrant, count))
        if each < LEAST_SECONDS_AN_OPERATION:
            raise BenchError(f"{entrant.label} took no time over {row.name}, so did no work")
        enough = int(row.seconds / each)
        # A much shorter run is mostly cold caches, and says too little.
        if enough <= 20 * count:
            return max(enough, row.count)
        count = enough // 5
    return count


def run_row(machine: Machine, row: Row, rounds: int) -> Result:
    counts = {entrant: calibrate(machine, row, entrant) for entrant in row.entrants}
    samples: dict[Entrant, list[Sample]] = {entrant: [] for entrant in row.entrants}
    for _ in range(rounds):
        # A new order each round, so that no entrant always runs in the wake of the same one.
        for entrant in random.sample(row.entrants, len(row.entrants)):
            samples[entrant].append(measure(machine, row, entrant, counts[entrant]))
    if SYSTEM_CALLS in row.metrics:
        for entrant in row.entrants:
            samples[entrant][0][SYSTEM_CALLS.key] = system_calls_a_round_trip(machine, row, entrant)
    return Result(row, samples)
