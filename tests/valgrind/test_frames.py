"""What valgrind says about frames, in the library as it ships."""

import os
import unittest

from memcheck import FOUND_ERRORS, MEMCHECK
from support.commands import attempt, run

FAULTY = os.environ["FAULTY"]


class Frames(unittest.TestCase):
    def assert_reports(self, mistake, pattern):
        process = attempt(*MEMCHECK, FAULTY, mistake)
        self.assertEqual(process.returncode, FOUND_ERRORS, process.stdout)
        self.assertRegex(process.stdout, pattern)

    def test_use_of_a_finished_frame_is_reported(self):
        for call in "immediate", "suspended", "spawned", "macros":
            with self.subTest(call=call):
                self.assert_reports(call, r"Invalid read of size 4\n.*faulty\.c(?s:.*) free'd")

    def test_unset_local_is_not_hidden_by_an_earlier_frame(self):
        self.assert_reports("unset", "uninitialised value")

    def test_copies_of_unset_bytes_and_a_child_process_draw_no_report(self):
        self.assertEqual(run(*MEMCHECK, FAULTY), "x1 x1\n")
