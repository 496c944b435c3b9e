"""What differs between the versions of a compiler."""

from support.commands import run


def structured_messages():
    """The flag with which gcc prints messages for a program to read. Its JSON gave way to SARIF."""
    version = int(run("gcc", "-dumpversion").partition(".")[0])
    return "-fdiagnostics-format=" + ("json" if version < 15 else "sarif-stderr")
