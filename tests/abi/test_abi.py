"""The libraries keep the symbols and layouts that abi/ lists."""

import os
import shutil
import unittest
from pathlib import Path

from support.commands import attempt, run, temporary_folder

SOURCE = Path(os.environ["WEFT_SOURCE_DIR"])
CHECK = (SOURCE / "scripts/abi", "check", os.environ["WEFT_BUILD_DIR"])


class Abi(unittest.TestCase):
    def test_build_matches_the_lists(self):
        self.assertEqual(run(*CHECK), "")

    def test_missing_symbol_and_changed_size_are_named(self):
        lists = shutil.copytree(SOURCE / "abi", temporary_folder(self.addCleanup) / "abi")
        with open(lists / "symbols.txt", "a") as symbols:
            symbols.write("libweft weft_gone@@WEFT_0.1\n")
        layouts = lists / "layouts.txt"
        layouts.write_text(layouts.read_text().replace("weft_group has 256", "weft_group has 8"))
        process = attempt(*CHECK, lists)
        self.assertEqual(process.returncode, 1)
        self.assertEqual(process.stdout.splitlines(), [
            "symbols.txt: no longer true: libweft weft_gone@@WEFT_0.1",
            "layouts.txt: no longer true: weft_group has 8 bytes",
            "layouts.txt: new, so run `make abi`: weft_group has 256 bytes"])
