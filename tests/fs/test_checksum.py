"""The checksum example, against Python's own walk and CRC-32."""

import os
import random
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
import zlib
from typing import Any

NOBODY = 65534


def escaped(path: bytes) -> bytes:
    return re.sub(rb"[\x00-\x1f\x7f\\]", lambda match: b"\\x%02x" % match[0][0], path)


class Checksum(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.addCleanup(os.umask, os.umask(0o022))
        os.chmod(".", 0o755)
        os.mkdir("top")
        self.files: dict[bytes, bytes] = {}

    def put(self, path: bytes, content: bytes) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)
        self.files[path] = content

    def run_on(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        options.setdefault("stdout", subprocess.PIPE)
        program = options.pop("program", os.environ["CHECKSUM"])
        return subprocess.run(
            [program, *arguments], stderr=subprocess.PIPE, timeout=60, check=False, **options
        )

    def check(self, *errors: str, folder: str = "top", **options: Any) -> None:
        result = self.run_on(folder, **options)
        self.assertEqual(result.stderr.decode().splitlines(), list(errors))
        lines = [
            b"%08x  %s\n" % (zlib.crc32(content), escaped(path))
            for path, content in sorted(self.files.items())
        ]
        self.assertEqual(result.stdout, b"".join(lines))
        self.assertEqual(result.returncode, 1 if errors else 0)

    def test_a_tree_gives_pythons_sums_in_order(self) -> None:
        generator = random.Random(1)
        for number, size in enumerate([0, 1, 65535, 65536, 65537, 1_000_000] + [300] * 100):
            path = b"top/%d/%d/file%d" % (number % 3, number % 5, number)
            self.put(path, generator.randbytes(size))
        os.mkdir("top/empty")
        self.check()

    def test_an_empty_folder_prints_nothing(self) -> None:
        self.check()

    def test_a_slash_after_the_folder_is_not_doubled(self) -> None:
        self.put(b"top/file", b"text")
        self.check(folder="top/")

    def test_odd_names_keep_to_one_line(self) -> None:
        for name in [b"a\nb", b"a\\x0ab", b"\x1b[2J", b" ", b"-n", b"%s%n", b"\xff", b"n" * 255]:
            self.put(b"top/" + name, name)
        self.check()

    def test_few_descriptors_do_for_a_wide_and_deep_tree(self) -> None:
        for number in range(100):
            self.put(b"top/file%d" % number, bytes(1000))
        self.put(b"top/" + b"d/" * 100 + b"file", b"deep")
        self.check(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))

    def test_links_are_followed_only_to_files(self) -> None:
        self.put(b"top/file", b"text")
        os.symlink("file", "top/link")
        self.files[b"top/link"] = b"text"
        os.symlink("nothing", "top/dangling")
        os.symlink("loop", "top/loop")
        os.symlink("../top", "top/up")
        self.check(
            "top/dangling: No such file or directory",
            "top/loop: Too many levels of symbolic links",
            "top/up: Not a regular file",
        )

    def test_a_fifo_or_device_is_reported_and_not_read(self) -> None:
        self.put(b"top/last", b"text")
        os.mkfifo("top/fifo")
        os.symlink("/dev/zero", "top/zeros")
        self.check("top/fifo: Not a regular file", "top/zeros: Not a regular file")

    def test_what_is_unreadable_is_reported_and_the_rest_summed(self) -> None:
        self.put(b"top/open", b"text")
        os.close(os.open("top/file", os.O_CREAT, 0))
        os.mkdir("top/folder", 0)
        # Root reads anything, and another user may not reach the build folder.
        self.check(
            "top/file: Permission denied",
            "top/folder: Permission denied",
            program=shutil.copy(os.environ["CHECKSUM"], "./checksum"),
            user=NOBODY if os.geteuid() == 0 else None,
        )

    def test_the_argument_must_be_a_folder(self) -> None:
        self.check("missing: No such file or directory", folder="missing")
        self.check("/dev/null: Not a directory", folder="/dev/null")
        self.assertEqual(self.run_on().returncode, 2)

    def test_a_failed_output_fails_the_program(self) -> None:
        self.put(b"top/file", b"text")
        with open("/dev/full", "wb") as full:
            result = self.run_on("top", stdout=full)
        self.assertEqual((result.returncode, result.stderr), (1, b"cannot write the output\n"))
