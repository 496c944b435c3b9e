"""Gives gdb the `weft` commands. Load it with gdb's `source`."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
try:
    __import__("weft_gdb.commands")
finally:
    sys.path.pop(0)
