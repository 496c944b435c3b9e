"""The events examples and the memory of parked tasks."""

import os
import re
import unittest

from support.commands import run

EVENTS_OUTPUT = """\
first reader waits for event 1
second reader waits for event 1
main wakes 2 readers
first reader finishes
second reader finishes
"""


class Programs(unittest.TestCase):
    def test_readers_finish_in_order_with_the_keywords(self):
        self.assertEqual(run(os.environ["EVENTS"]), EVENTS_OUTPUT)

    def test_readers_finish_in_order_with_the_macros(self):
        self.assertEqual(run(os.environ["EVENTS_MACROS"]), EVENTS_OUTPUT)

    def test_parked_task_takes_at_most_144_bytes(self):
        figures = re.findall(r"keys? +([0-9.]+)$", run(os.environ["PARKED"]), re.MULTILINE)
        self.assertEqual(len(figures), 2)
        for figure in map(float, figures):
            self.assertGreater(figure, 16)
            self.assertLessEqual(figure, 144)
