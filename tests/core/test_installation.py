"""The base install without its extras, the choice of interpreter, and the kernel cache."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import run_python

from husky_coach_core.common.plugins import TRAINING_MODULES

ROOT = Path(__file__).parents[2]
# A None in sys.modules makes the import of that name fail.
HIDE_EXTRAS = f"import sys; sys.modules.update(dict.fromkeys({[*TRAINING_MODULES, 'pygame', 'ray']}))\n"
RUN_COMMAND = "from husky_coach_core.cli.main import main; main()"


def run_without_extras(code, *arguments, **options):
    command = [sys.executable, "-c", HIDE_EXTRAS + code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_the_base_install_evaluates_behind_the_guard():
    result = run_without_extras(
        RUN_COMMAND, "evaluate", "shipped", "--world=simple", "--episodes=1", "--guard", "--json"
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["episodes"] == 1


@pytest.mark.parametrize("arguments", [["train"], ["benchmark", "headline"], ["report", "."]], ids=" ".join)
def test_a_command_names_the_missing_extra(tmp_path, arguments):
    result = run_without_extras(RUN_COMMAND, *arguments, cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "husky_coach_core[train]" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("module", ["training.trainer", "learners.base", "features.gym_env"])
def test_an_import_names_the_missing_extra(module):
    code = f"try:\n import husky_coach_core.{module}\nexcept ImportError as error:\n print(error)"
    assert run_without_extras(code).stdout.startswith("torch is not installed: add the 'train' extra")


@pytest.fixture
def checkout(tmp_path):
    """The files that create `.venv`, in a checkout that requires the running Python's version."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / ".python-version").write_text("{}.{}\n".format(*sys.version_info))
    return tmp_path


def run_make(checkout, *arguments):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "MAKEFLAGS": ""}
    command = ["make", "--no-print-directory", ".venv/pyvenv.cfg", *arguments]
    return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=False)


def test_make_replaces_an_environment_with_an_unsupported_python(checkout):
    (checkout / ".venv/bin").mkdir(parents=True)
    (checkout / ".venv/pyvenv.cfg").touch()
    for name in ("python", "pip"):
        (checkout / ".venv/bin" / name).symlink_to(shutil.which("false"))
    assert run_make(checkout).returncode == 0
    assert "{}.{}".format(*sys.version_info) in subprocess.check_output(
        [checkout / ".venv/bin/python", "-V"], text=True
    )
    (checkout / ".venv/marker").touch()
    assert run_make(checkout).returncode == 0
    assert (checkout / ".venv/marker").exists()


def test_make_says_how_to_get_a_supported_python(checkout):
    result = run_make(checkout, "PYTHON=false")
    assert result.returncode != 0
    assert "uv python install" in result.stderr.splitlines()[0]
    assert not (checkout / ".venv").exists()


KERNEL_MODULE = "from husky_coach_core.common.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_a_cached_kernel_is_recompiled_when_its_callee_changes(tmp_path):
    (tmp_path / "caller.py").write_text(
        KERNEL_MODULE.format("from callee import get_base", "get_sum", "get_base() + 1")
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    code = "from caller import get_sum; print(get_sum(), len(get_sum.stats.cache_hits))"
    outputs = []
    for base in (1, None, 20):
        if base:
            (tmp_path / "callee.py").write_text(KERNEL_MODULE.format("", "get_base", base))
        outputs.append(run_python(code, cwd=tmp_path, env=environment).strip())
    assert outputs == ["2 0", "2 1", "21 0"]


def test_a_kernel_runs_where_no_cache_directory_is_writable(tmp_path):
    (tmp_path / "module.py").write_text(KERNEL_MODULE.format("", "get_one", 1))
    blocker = tmp_path / "__pycache__"
    blocker.touch()  # not even root can create a directory in or in place of a file
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker))
    assert run_python("from module import get_one; print(get_one())", cwd=tmp_path, env=environment) == "1\n"


def test_every_kernel_uses_the_optional_cache():
    sources = (ROOT / "src/husky_coach_core/husky_coach_core").rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text()] == []
