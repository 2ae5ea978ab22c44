"""Every program of the catalogue gives XLA's results, on every target."""

import zlib
from pathlib import Path

import numpy as np
import pytest

from integration_tests import commands
from integration_tests.harness import needs_fake_gpu
from integration_tests.programs import all_programs, models
from integration_tests.programs.program import Program

PROGRAMS = all_programs()
MODELS = list(models.programs())
CPUS = ["x86-64-v2", "x86-64-v3", "x86-64-v4"]
HOST_HAS_AVX512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
CUDA = ["--target=cuda", "--precision=highest"]


def each(programs):
    return pytest.mark.parametrize("program", programs, ids=lambda program: program.name)


def execute(program, compiled, *flags, fake_gpu=False):
    """Checks the results, and returns their bytes."""
    inputs = compiled.parent / "inputs"
    outputs = compiled.parent / "".join(["outputs", *flags])
    program.write_inputs(inputs)
    folders = [f"--inputs={inputs}", f"--outputs={outputs}"]
    commands.succeed("bef_executor", compiled, *folders, *flags, fake_gpu=fake_gpu)
    program.check_outputs(outputs)
    return [file.read_bytes() for file in sorted(outputs.iterdir())]


def check_for_cpu(program, cpu, folder):
    compiled = commands.compile_text(program.text(), folder, f"--cpu={cpu}")
    # A program without kernels runs anywhere.
    if not HOST_HAS_AVX512 and "avx512" in commands.succeed("bef_inspect", compiled):
        assert cpu == "x86-64-v4"
        refusal = commands.run("bef_executor", compiled, "--inputs=random")
        assert refusal.returncode == 1
        assert "avx512" in refusal.stderr
    else:
        execute(program, compiled)


@pytest.mark.parametrize(
    ("exact", "wrong"), [(True, [1, -0.0]), (False, [1.0001, 0]), (False, [1, np.nan])]
)
def test_a_wrong_result_is_noticed(exact, wrong, tmp_path):
    program = Program("copy", lambda x: x, [np.float32([1, 0])], exact=exact)
    np.save(tmp_path / "000.npy", np.float32(wrong))
    with pytest.raises(AssertionError, match="1 of 2 elements differ"):
        program.check_outputs(tmp_path)


@each(PROGRAMS)
def test_native_on_any_number_of_threads(program, tmp_path):
    compiled = commands.compile_text(program.text(), tmp_path)
    one, two, five = (execute(program, compiled, f"--threads={n}") for n in (1, 2, 5))
    assert one == two == five


@each(PROGRAMS)
def test_one_named_cpu(program, tmp_path):
    check_for_cpu(program, CPUS[zlib.crc32(program.name.encode()) % len(CPUS)], tmp_path)


@each(MODELS)
@pytest.mark.parametrize("cpu", CPUS)
def test_models_on_every_named_cpu(program, cpu, tmp_path):
    check_for_cpu(program, cpu, tmp_path)


@needs_fake_gpu
@each(PROGRAMS)
def test_cuda(program, tmp_path):
    execute(program, commands.compile_text(program.text(), tmp_path, *CUDA), fake_gpu=True)


@each(MODELS)
def test_exported_for_cuda_with_locations(program, tmp_path):
    execute(program, commands.compile_text(program.exported_text("cuda"), tmp_path))


@each(PROGRAMS[::4])
def test_generic_syntax_and_our_own_printing_mean_the_same(program, tmp_path):
    def imported(text):
        return commands.compile_text(text, tmp_path, "--emit=stablehlo").read_text()

    printed = imported(program.text())
    assert imported(program.generic_text()) == printed
    assert imported(printed) == printed


@each(MODELS)
@pytest.mark.parametrize("target", ["cpu", pytest.param("cuda", marks=needs_fake_gpu)])
def test_compiling_twice_gives_the_same_bytes(program, target, tmp_path):
    first, second = (
        commands.compile_text(program.text(), tmp_path, f"--target={target}").read_bytes()
        for _ in range(2)
    )
    assert first == second


@pytest.mark.parametrize("stage", ["stablehlo", "fused", "lmhlo", "binary", "tfrt"])
@pytest.mark.parametrize("target", ["cpu", pytest.param("cuda", marks=needs_fake_gpu)])
@each([model for model in MODELS if model.name in ("resnet_nchw", "decode")])
def test_every_stage_parses_back(program, target, stage, tmp_path):
    text = commands.compile_text(program.text(), tmp_path, f"--target={target}", f"--emit={stage}")
    assert commands.succeed("tfrt_opt", text).strip() == text.read_text().strip()
