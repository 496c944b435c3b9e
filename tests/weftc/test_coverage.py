"""A coverage report counts the user's branches, and none that lowering has added."""

import re

from support.commands import run
from toolchain import LIBRARY, Scratch

PROGRAM = """#include <stdio.h>
#include <weft.h>
static async int child(weft_chan *chan) {
    int number = 1;
    return await weft_chan_send(chan, &number);
}
__extension__ static async int straight(void) {
    weft_chan *chan = weft_chan_new(sizeof(int), 0);
    defer weft_chan_free(chan);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, child(chan));
    int number;
    await weft_timeout(WEFT_SEC(100), weft_chan_recv(chan, &number));
    await weft_yield();
    return number;
}
static async int choosy(int rounds) {
    defer puts("done");
    for (int i = 0; i < rounds; i++) {
        defer puts("round");
        if (await straight() < 0)
            return puts("never");
    }
    return 0;
}
static async int forwards(void) {
    return await choosy(3);
}
async int main(void) {
    return await forwards();
}
"""


class Coverage(Scratch):
    def report(self, reader, *command):
        """The branches of each line that has any, the count of each line, and the functions."""
        self.write("x.c", PROGRAM)
        self.must(*command, "--coverage", "-c", "x.c")
        run(command[0], "--coverage", "x.o", LIBRARY, "-o", "x", cwd=self.folder)
        (self.folder / "x.gcda").unlink(missing_ok=True)
        self.output_of("x")
        run(*reader, "-b", "-c", "x.o", cwd=self.folder)
        text = (self.folder / "x.c.gcov").read_text()
        branches, counts = {}, {}
        for line in text.splitlines():
            if found := re.match(r" *(\S+?)\*?: *(\d+):", line):
                number = int(found[2])
                counts[number] = found[1]
            elif line.startswith("branch"):
                branches[number] = branches.get(number, 0) + 1
        return branches, counts, re.findall(r"^function (\S+)", text, re.MULTILINE)

    def test_only_the_users_branches_count(self):
        for reader, *command in ((["gcov"], "gcc"), (["gcov"], "gcc", "-O2"),
                                 (["llvm-cov", "gcov"], "clang")):
            with self.subTest(command):
                branches, counts, functions = self.report(reader, *command)
                self.assertEqual(branches, {19: 2, 21: 2})
                self.assertEqual([line for line in counts if counts[line] == "#####"], [22])
                self.assertEqual((counts[8], counts[15]), ("3", "3"))
                self.assertEqual(sorted(functions), [
                    f"weft__body_{name}"
                    for name in ("child", "choosy", "forwards", "main", "straight")])
