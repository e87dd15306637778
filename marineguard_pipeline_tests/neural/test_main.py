import subprocess
import sys

import pytest

from marineguard_pipeline.graph.format import save_fold, save_graph
from marineguard_pipeline.neural.__main__ import main
from marineguard_pipeline.neural.checkpoint import load_ensemble

ON_A_BARE_NODE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["dagster", "duckdb", "numba", "pandas", "pydantic", "pyproj"]))
runpy.run_module("marineguard_pipeline.neural", run_name="__main__")
"""


@pytest.fixture
def arguments(planted, tmp_path):
    save_graph(planted.graph, tmp_path)
    save_fold(planted.fold, tmp_path, "pacific")
    return [str(tmp_path), "--fold", "pacific", "-o", str(tmp_path / "model")]


def test_it_trains_without_the_pipelines_libraries(arguments, tmp_path):
    options = ["--method", "paper", "--set", "epochs=2", "--set", "width = 16"]
    command = [sys.executable, "-c", ON_A_BARE_NODE, *arguments, *options]
    assert "simulated" in subprocess.check_output(command, text=True)
    (trained,) = load_ensemble(tmp_path / "model").members
    assert (trained.epochs, trained.settings.correct_prior) == (2, False)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--fold", "arctic"], "Its folds: pacific"),
        (["--set", "epoch=3"], "no key 'epoch'"),
        (["--set", "epochs=many"], "a whole number"),
        (["--set", "edge_bias=1"], "true or false"),
        (["--set", "heads=7"], "multiple of heads"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(arguments, capsys, extra, message):
    assert main([*arguments, *extra]) == 2
    assert message in capsys.readouterr().err
