"""Makes the source tree one lit suite, so that each `*_test.mlir` sits beside what it tests."""

from pathlib import Path
from typing import Any

config: Any = globals()["config"]
source = Path(__file__).parent

config.name = "befrt"
globals()["lit_config"].load_config(config, source / "integration_tests/lit_config.py")
config.test_source_root = str(source)
config.suffixes = ["_test.mlir"]
config.excludes |= {".venv", "gpu_pack", *(folder.name for folder in source.glob("build*"))}
