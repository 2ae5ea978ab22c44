"""The examples of docs/testing.md work from a folder outside the source tree, and can fail."""

import os
import re
import subprocess
import sys

import pytest

from integration_tests import commands

PAGE = (commands.SOURCE / "docs/testing.md").read_text()
FILES = ["scale.cc", "scale_test.py", "lit.cfg.py", "scale.mlir"]
RUNNERS = {"pytest": [sys.executable, "-m", "pytest"], "lit": ["/usr/lib/llvm-22/bin/lit", "-v"]}


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize(("operator", "status"), [("*", 0), ("+", 1)])
def test_example(runner, operator, status, tmp_path):
    blocks = re.findall(r"```(?:cpp|python|mlir)\n(.*?)```", PAGE, re.DOTALL)
    for name, text in zip(FILES, blocks, strict=True):
        (tmp_path / name).write_text(text.replace("* x[i]", f"{operator} x[i]"))
    environment = {
        **os.environ,
        "BEFRT": str(commands.SOURCE),
        "BEFRT_BUILD_DIR": str(commands.BUILD.resolve()),
        "PYTHONPATH": str(commands.SOURCE),
    }
    finished = subprocess.run(
        [*RUNNERS[runner], "."],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert finished.returncode == status, finished.stdout + finished.stderr
