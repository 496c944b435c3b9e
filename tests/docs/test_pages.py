"""The manual agrees with itself, with the headers and with weftc."""

import os
import re
import unittest
from pathlib import Path

from pages import PAGES, SOURCE
from support.commands import run, temporary_folder

LINK = re.compile(r"\]\((?!https:)([^)#]*)#?([^)]*)\)")
NAME = re.compile(r"`(?:await )?(weft_[a-z]\w*)[`(]")


def without_code(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", without_code(page), re.MULTILINE)}


def contents(folder):
    return {page.name: page.read_text() for page in folder.iterdir()}


class Pages(unittest.TestCase):
    def test_links_lead_somewhere(self):
        broken = []
        for page in PAGES:
            for path, anchor in LINK.findall(without_code(page)):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_readme_lists_every_page(self):
        readme = (SOURCE / "README.md").read_text()
        self.assertEqual([page.name for page in SOURCE.glob("docs/*.md")
                          if f"(docs/{page.name})" not in readme], [])

    def test_functions_that_are_named_exist(self):
        files = [*SOURCE.glob("include/**/*.h*"), *SOURCE.glob("addons/*/include/weft/*.h"),
                 *SOURCE.glob("cmake/*")]
        known = set(re.findall(r"weft_\w+", "".join(file.read_text() for file in files)))
        self.assertEqual([f"{page.name}: {name}" for page in PAGES
                          for name in NAME.findall(page.read_text())
                          if name not in known], [])

    def test_reference_is_what_the_headers_give(self):
        fresh = temporary_folder(self.addCleanup)
        run(SOURCE / "scripts/reference", fresh)
        self.assertTrue(contents(fresh) == contents(SOURCE / "docs/reference"), "run `make docs`")

    def test_reference_has_every_exported_function(self):
        index = (SOURCE / "docs/reference/README.md").read_text()
        libraries = Path(os.environ["WEFT_BUILD_DIR"]).glob("*/libweft*.so")
        listing = run("nm", "--dynamic", "--defined-only", *libraries)
        exported = re.findall(r" T (weft_[a-z]+(?:_[a-z0-9]+)*)$", listing, re.MULTILINE)
        self.assertLessEqual({"weft_read", "weft_tls_connect"}, set(exported))
        self.assertEqual([name for name in exported if f"`{name}`" not in index], [])

    def test_man_page_and_guide_have_the_options_of_weftc(self):
        def options(text):
            return set(re.findall(r"--[a-z-]+", text))
        offered = options(run(os.environ["WEFTC"], "--help"))
        manual = (SOURCE / "docs/weftc.1").read_text().replace("\\-", "-")
        self.assertEqual(options(manual.partition(".SH EXIT")[0]), offered)
        self.assertLessEqual(offered, options((SOURCE / "docs/weftc.md").read_text()))
