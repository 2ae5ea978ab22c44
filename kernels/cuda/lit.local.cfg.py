"""Tells the tests of this folder whether the build had NCCL's header."""

from pathlib import Path
from typing import Any

config: Any = globals()["config"]

if Path(config.environment["BEFRT_BUILD_DIR"], "fake_gpu/libnccl.so.2").exists():
    config.available_features.add("nccl")
