"""These scripts start their servers with the tests' helpers."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
