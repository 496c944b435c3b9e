"""A file gives the same program however it was saved and whatever it is called."""

import subprocess

from toolchain import LIBRARY, STRICT, Scratch

PROGRAM = r'''#include <stdio.h>
#include <weft.h>
#define TWO_LINES(x) \
    (x)
/* TEXT */
async int main(void) {
    const char text[] = "TEXT %n %e %s \" \\ await defer weft__await // /* */ }";
    char quote = '"', brace = '}'; // TEXT
    defer printf("%s %c%c %d\n", text, quote, brace, __LINE__);
    return TWO_LINES(await weft_yield());
}
'''
OUTPUT = 'TEXT %n %e %s " \\ await defer weft__await // /* */ } "} 9\n'


class SourceForms(Scratch):
    def check(self, content, name="x.c", expected=OUTPUT.encode()):
        self.write(name, content)
        for cc in (["gcc"], ["clang", "-Wno-invalid-source-encoding"]):
            self.assertEqual(self.must(*cc, *STRICT, "-g", name, LIBRARY), "")
            output = subprocess.check_output([self.folder / "a.out"])
            self.assertEqual(output, expected)

    def test_line_ends_and_marks(self):
        plain = PROGRAM.encode()
        for content in (plain, plain.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + plain, plain[:-1]):
            self.check(content)

    def test_text_outside_ascii(self):
        for encoding in ("utf-8", "latin-1"):
            self.check(PROGRAM.replace("TEXT", "é×ÿ").encode(encoding),
                       expected=OUTPUT.replace("TEXT", "é×ÿ").encode(encoding))

    def test_character_set_flags_apply_once(self):
        program = PROGRAM.replace("TEXT", "é").replace("%c%c %d", "%zu").replace(
            "quote, brace, __LINE__", "sizeof text - __builtin_strlen(text)")
        for flag, saved, printed in [("-finput-charset=latin1", "latin-1", "utf-8"),
                                     ("-fexec-charset=latin1", "utf-8", "latin-1")]:
            self.must("gcc", flag, self.write("x.c", program.encode(saved)), LIBRARY)
            output = subprocess.check_output([self.folder / "a.out"]).decode(printed)
            self.assertEqual((output[:2], output[-3:]), ("é ", " 1\n"))

    def test_names_outside_ascii(self):
        self.check(PROGRAM.replace("quote", "größe").replace("async int main", "async int été")
                   + "async int main(void) { return await été(); }\n")

    def test_awkward_paths(self):
        for name in ("a b/c d.c", "it's \"so\".c", "back\\slash %s $x;.c", "é/ü.c", "??=.c"):
            with self.subTest(name):
                self.check(PROGRAM, name)
                self.write(name, "#include <weft.h>\r\nvoid f(void) { weft_yield(); }")
                said = self.weftc("gcc", "-c", name).stdout
                self.assertIn(f"{name}:2:16: error", said)
                self.assertIn("    2 | void f(void) { weft_yield(); }\n", said)
