"""Running programs from the Python tests."""

import os
import subprocess
import tempfile
from pathlib import Path


def attempt(*command, **options):
    """Runs a command and returns the finished process, with both streams in its `stdout`."""
    options["env"] = {**os.environ, "LC_ALL": "C", **options.get("env", {})}
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        text=True, check=False, **options)


def run(*command, **options):
    """Runs a command that must succeed, and returns what it printed."""
    process = attempt(*command, **options)
    if process.returncode != 0:
        raise AssertionError(f"{command} ended with {process.returncode}:\n{process.stdout}")
    return process.stdout


def temporary_folder(add_cleanup):
    """Makes a folder, and hands its removal to `addCleanup` or `addClassCleanup`."""
    folder = tempfile.TemporaryDirectory(prefix="weft-")
    add_cleanup(folder.cleanup)
    return Path(folder.name)
