import io

import numpy as np
import pandas as pd
import pytest

from marlr_core.cli.main import main
from marlr_core.cli.study import write_in_order
from marlr_core.networks.network import Network, Structure
from marlr_core.reading.files import read_table
from marlr_core.simulation.datasets import Dataset, simulate
from marlr_core.simulation.export import write_csv
from marlr_core.simulation.study import study

OPTIONS = ["--n=300", "--mu=0.3", "--sigma=0.1", "--mixtures=2", "--max-parents=1", "--seed=4"]
KEYWORDS = {"n": 300, "mu": 0.3, "sigma": 0.1, "mixtures": 2, "max_parents": 1, "rng": 4}


def cells(frame):
    return frame.astype(object).fillna("<missing>").to_dict("list")


@pytest.mark.parametrize("network", ["asia", "child"])
def test_a_simulated_file_reads_back_as_the_simulated_table(network, tmp_path, monkeypatch):
    monkeypatch.setattr("marlr_core.simulation.export._CHUNK", 128)
    path = tmp_path / "data.csv"
    assert main(["simulate", network, *OPTIONS, "-o", str(path)]) == 0
    assert cells(read_table(path)) == cells(simulate(network, **KEYWORDS))


def test_wholly_missing_cases_survive_the_file(tmp_path):
    path = tmp_path / "data.csv"
    assert main(["simulate", "--n=40", "--mu=0.95", "--sigma=0", "-o", str(path)]) == 0
    assert len(read_table(path)) == 40


def test_study_prints_the_numbers_of_the_library(capsys):
    assert main(["study", "cancer", "--datasets=5", "--mechanism=mar", *OPTIONS]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    expected = study("cancer", datasets=5, mechanism="mar", **KEYWORDS)
    pd.testing.assert_frame_equal(printed, expected, check_exact=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["simulate", "--sigma=0.2"], "0.09"),
        (["simulate", "--seed=-1"], "seed"),
        (["simulate", "nowhere"], "nowhere"),
        (["study", "--datasets=0"], "data sets"),
        (["study", "--n=99999999999"], "cases"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_file_alone(arguments, cause, tmp_path, capsys):
    path = tmp_path / "earlier.csv"
    path.write_text("earlier")
    assert main([*arguments, "-o", str(path), "--overwrite"]) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert cause in message
    assert path.read_text() == "earlier"


def test_rows_reach_the_disk_as_they_come_and_an_interrupt_loses_none(tmp_path):
    path = tmp_path / "runs.csv"

    def rows():
        yield from ({"dataset": index, "lr": -index} for index in (1, 0, 4, 3))
        assert path.read_text().split() == ["dataset,lr", "0,0", "1,-1"]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), path.open("w") as output:
        write_in_order(rows(), 5, output, lambda *_: None)
    assert path.read_text().split() == ["dataset,lr", "0,0", "1,-1", "3,-3", "4,-4"]


def test_a_networks_labels_stay_text_in_a_spreadsheet():
    levels = ("=1+1", "-2+3", "-1", "+ve", ">=7.5")
    network = Network(Structure(("@sum",), ((),)), (levels,), (np.full(5, 0.2),))
    output = io.StringIO()
    write_csv(Dataset(network, (), np.arange(6, dtype=np.uint8)[None]), output)
    assert output.getvalue().split() == ["'@sum", "'=1+1", "'-2+3", "-1", "+ve", ">=7.5", "NA"]
