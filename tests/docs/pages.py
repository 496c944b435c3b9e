"""The pages of the manual."""

import os
from pathlib import Path

SOURCE = Path(os.environ["WEFT_SOURCE_DIR"])
PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")])
