"""The freestanding core on a Cortex-M3, under QEMU. `make test-firmware` runs this."""

import os
import re
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

from support.commands import attempt, run, temporary_folder

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
EXAMPLE = CHECKOUT / "examples/firmware"
WEFTC = os.environ["WEFTC"]
PATIENCE = 60

QEMU = ("qemu-system-arm", "-machine", "mps2-an385", "-display", "none", "-monitor", "none",
        "-serial", "stdio", "-no-reboot")
# Time goes by instructions, and jumps while the processor sleeps, so each run is the same.
VIRTUAL_TIME = ("-icount", "shift=6,sleep=off")
GCC = "arm-none-eabi-gcc"
M3 = "-mcpu=cortex-m3 -mthumb"
BOARD = "board.c startup.c string.c"
DONE = r"done; block: \d+ bytes, stack: \d+ bytes\n\Z"
PROMPT = "press a key; q quits\n"
STOPPED = "the lamp has stopped\n"


def without_c_library(compiler):
    """Flags that leave only the compiler's own headers, even where newlib is installed."""
    own = run(compiler, "-print-file-name=include").strip()
    return f"-nostdinc -isystem {own} -isystem {own}-fixed"


def make(folder, *arguments):
    run("make", "-s", "-C", EXAMPLE, f"-j{os.cpu_count()}", f"OUT={folder}", f"WEFTC={WEFTC}",
        *arguments, env={"MAKEFLAGS": ""})
    return folder / "firmware.elf"


def boot(image):
    """What the image prints on its serial port. QEMU's own warnings are not part of it."""
    return subprocess.run((*QEMU, *VIRTUAL_TIME, "-kernel", image), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=PATIENCE, check=True).stdout


class Firmware(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = temporary_folder(cls.addClassCleanup)
        cls.example = make(cls.folder / "example")

    def setUp(self):
        self.out = temporary_folder(self.addCleanup)

    def build(self, program, *arguments):
        """The example with `program` for its main.c, and the example's build of the core."""
        return make(self.out, f"VPATH={HERE}", f"SOURCES={program} {BOARD}",
                    f"WEFT_BUILD={self.example.parent}/weft", *arguments)

    def test_key_wakes_the_console_from_its_interrupt(self):
        with subprocess.Popen((*QEMU, "-kernel", self.example), stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True) as board:
            # Shorter than the console's own timeout, after which it would find the key anyway.
            watchdog = threading.Timer(PATIENCE - 10, board.kill)
            watchdog.start()
            try:
                self.assertEqual(board.stdout.readline(), PROMPT)
                for key in "abc":
                    print(key, end="", file=board.stdin, flush=True)
                    self.assertRegex(board.stdout.readline(), rf"\A{key} after \d+ blinks\n")
                ending = board.communicate("xxxq")[0]
            finally:
                watchdog.cancel()
                board.kill()
        self.assertRegex(ending, r"\A(x after \d+ blinks\n){3}" + STOPPED + DONE)
        print(ending.splitlines()[-1])

    def test_silence_ends_the_console(self):
        self.assertRegex(boot(self.example),
                         rf"\A{PROMPT}silence after 66 blinks\n{STOPPED}{DONE}")

    def test_core_fits_in_8_kib_of_flash(self):
        print(run(CHECKOUT / "scripts/firmware-size", self.example), end="")

    def test_size_check_fails_one_byte_past_its_limit(self):
        check = CHECKOUT / "scripts/firmware-size", self.example
        size = int(re.search(r"(\d+) bytes of flash", run(*check, "65536"))[1])
        run(*check, str(size))
        refusal = attempt(*check, str(size - 1))
        self.assertEqual(refusal.returncode, 1)
        self.assertIn("over its limit", refusal.stdout)

    def test_no_interrupt_is_lost_on_the_way_to_sleep(self):
        self.assertRegex(boot(self.build("wakeups.c")), r"\A" + DONE)

    def test_hook_that_does_not_check_loses_one(self):
        careless = self.out / "careless.c"
        careless.write_text("_Bool __wrap_weft_platform_woken(void) { return 0; }\n")
        link = f"LINK={GCC} {M3} {careless} -Wl,--wrap=weft_platform_woken"
        self.assertEqual(boot(self.build("wakeups.c", link)), "not true: woke_at_once\n")

    def test_full_block_is_reported(self):
        sizes, message = boot(self.build("crowd.c")).split("weft: ")
        self.assertEqual(
            message, "weft_set_memory_handler: no memory for a frame, and no handler\nfault\n")
        sizes = [int(size) for size in sizes.split()]
        self.assertGreaterEqual(len(sizes), 20)
        print(f"{len(sizes)} parked tasks of {sizes[-1]} bytes")

    def test_misuse_is_named_without_its_sentence(self):
        self.assertEqual(boot(self.build("misuse.c")),
                         "weft: weft_group_new: misuse; build without NDEBUG to see which\nfault\n")

    def test_primitives_work(self):
        image = self.build("primitives.c")
        self.assertRegex(boot(image), r"\A" + DONE)

    def test_whole_core_links_with_no_c_library(self):
        symbols = run("arm-none-eabi-nm", self.example.parent / "weft/libweft_freestanding.a")
        wanted = ",-u,".join(re.findall(r" T (\w+)", symbols))
        link = f"LINK={GCC} {M3} -Wl,-u,{wanted}"
        image = self.build("main.c", link)
        self.assertIn("weft_select", run("arm-none-eabi-nm", image))
        print("whole", run(CHECKOUT / "scripts/firmware-size", image, "65536"), end="")

    def test_primitives_work_with_clang_and_only_its_own_headers(self):
        image = make(self.out, f"VPATH={HERE}", f"SOURCES=primitives.c {BOARD}", "CC=clang",
                     f"CFLAGS=--target=arm-none-eabi {M3} -Oz -Wall -Wextra -Werror -fshort-enums "
                     + without_c_library("clang"),
                     f"LINK={GCC} {M3} -Wl,-z,noexecstack")
        self.assertRegex(boot(image), r"\A" + DONE)

    def test_cmake_project_builds_the_example(self):
        guide = (CHECKOUT / "docs/firmware.md").read_text()
        shutil.copytree(EXAMPLE, self.out, dirs_exist_ok=True)
        (self.out / "weft").symlink_to(CHECKOUT)
        (self.out / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\nproject(firmware C)\n"
            + re.search(r"```cmake\n(.*?)```", guide, re.DOTALL)[1]
            + f"target_sources(firmware PRIVATE {BOARD})\n"
            + "target_link_options(firmware PRIVATE -nostdlib -T ${PROJECT_SOURCE_DIR}/mps2.ld)\n")
        environment = {"PATH": f"{Path(WEFTC).parent}:{os.environ['PATH']}", "MAKEFLAGS": ""}
        run("cmake", "-S", self.out, "-B", self.out / "build", "-DCMAKE_SYSTEM_NAME=Generic",
            f"-DCMAKE_C_COMPILER={GCC}", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
            f"-DCMAKE_C_FLAGS={M3} -Os -ffreestanding -Wall -Wextra -Werror "
            + without_c_library(GCC), env=environment)
        run("cmake", "--build", self.out / "build", "--parallel", str(os.cpu_count()),
            env=environment)
        self.assertRegex(boot(self.out / "build/firmware"), STOPPED + DONE)
