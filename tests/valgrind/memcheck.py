"""How the tests start valgrind."""

FOUND_ERRORS = 99
MEMCHECK = ["valgrind", "--quiet", f"--error-exitcode={FOUND_ERRORS}", "--leak-check=full",
            "--vgdb=no", "--read-inline-info=no"]
