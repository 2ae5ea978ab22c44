"""Makes the folder whose lit.cfg.py loads this file a lit suite; see docs/testing.md."""

import os
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
params: dict[str, str] = globals()["lit_config"].params

source = Path(__file__).resolve().parent.parent
build = Path(params.get("build", os.environ.get("BEFRT_BUILD_DIR", source / "build"))).resolve()
llvm = params.get("llvm", "/usr/lib/llvm-22/bin")

config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_exec_root = str(build / "lit" / config.name)
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm, os.environ["PATH"]])
config.environment["BEFRT_BUILD_DIR"] = str(build)
config.substitutions += [
    ("%befrt_include", str(source / "include")),
    ("%befrt_build", str(build)),
    ("%with_fake_gpu", str(source / "scripts/with_fake_gpu.sh")),
]
if "CMAKE_BUILD_TYPE:STRING=Release" in (build / "CMakeCache.txt").read_text():
    config.available_features.add("release")
if (build / "fake_gpu/libcuda.so.1").exists():
    config.available_features.add("cuda")
    toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
    config.substitutions.append(("%cuda_include", str(toolkit / "include")))
