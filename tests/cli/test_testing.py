"""`marlr test`, from a file to its outputs."""

import hashlib
import html
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from marlr_core.analysis.choices import Choices, ColumnChoices
from marlr_core.analysis.command import command_line
from marlr_core.analysis.examples import example_source
from marlr_core.cli.main import build_parser, main
from marlr_core.cli.testing import choices_from
from marlr_core.networks.files import read_network
from marlr_core.networks.models import parse_model
from marlr_core.reading.files import ReadOptions
from marlr_core.sensitivity.question import Question

REFERENCE = Path(__file__).parents[1] / "reference"
QUICK = ["--resamples", "19"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for key in ("crime", "slovenia"):
        (tmp_path / f"{key}.csv").write_bytes(example_source(key).data)
    return tmp_path


@pytest.fixture
def record(capsys):
    def run(*arguments):
        assert main(["test", *arguments, "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run


def test_a_count_table_gives_the_published_statistic(record, folder):
    found = record("crime.csv", "--model", "independent", *QUICK)
    assert found["statistic"] == pytest.approx(-0.0167869, abs=1e-5)
    assert found["counts"] == "count"
    assert found["file"] == {
        "name": "crime.csv",
        "sha256": hashlib.sha256((folder / "crime.csv").read_bytes()).hexdigest(),
        "rows": 9,
        "columns": 3,
        "missing_cells": 6,
    }


@pytest.mark.parametrize("name", ["asia-sigma05-a.csv", "two-coins-jaeger2022.csv"])
def test_reference_tables_need_no_option_but_the_model(name, record):
    expected = json.loads((REFERENCE / "values.json").read_text())[name]
    found = record(str(REFERENCE / name), "--model", expected["model"], "--resamples", "1")
    assert found["statistic"] == pytest.approx(expected["lr"], abs=expected["tolerance"])


def test_the_question_gives_the_published_answers(record):
    events = ["--event", "attendance=yes", "--event", "independence=yes"]
    answers = record("slovenia.csv", *events, *QUICK)["sensitivity"]
    assert answers["mar"]["low"] == pytest.approx(0.8826, abs=1e-4)
    assert answers["bounds"]["low"] == pytest.approx(0.6938, abs=1e-4)


def test_text_names_what_was_read_and_ends_with_the_verdict(capsys):
    assert main(["test", "crime.csv", "--model", "independent", "--resamples", "99"]) == 0
    blocks = capsys.readouterr().out.split("\n\n")
    assert "756 in all" in " ".join(blocks[0].split())
    assert blocks[-1].startswith("Verdict: model-misfit")


def messy_file(folder):
    answers = ["yes", "no", "no", "-9", "yes"]
    rows = [
        f"{row};{20 + row * 7 % 45},5;{answers[row % 5]};{'ab?'[row % 7 % 3]}" for row in range(120)
    ]
    (folder / "my data.csv").write_text("\n".join(["id;age;it's=x;kind", *rows]))
    return "my data.csv"


def test_the_report_s_command_repeats_the_result(record, folder):
    options = ["--missing-in", r"it's\=x=-9", "--bin", "age=2", "--seed", "7", "--event", "kind=a"]
    first = record(messy_file(folder), *options, *QUICK, "--report", "r.html")
    report = (folder / "r.html").read_text(encoding="utf-8")
    command = html.unescape(re.search(r'<pre id="command">(.*?)</pre>', report)[1])
    assert record(*shlex.split(command)[2:]) == first
    assert first["columns"][2]["missing"] == 24
    for fact in (first["file"]["sha256"], first["methods"], *first["recodes"]):
        assert fact in html.unescape(report)


def test_the_fitted_network_can_be_the_next_model(record, folder):
    data = messy_file(folder)
    first = record(data, "--model", "naive-bayes:kind", *QUICK, "--bif", "fit.bif")
    network = read_network((folder / "fit.bif").read_bytes(), "fit.bif")
    assert set(network.structure.edges) == {("kind", "age"), ("kind", "it's=x")}
    again = record(data, "--model", "fit.bif", *QUICK)
    assert again["statistic"] == pytest.approx(first["statistic"], abs=1e-5)


AWKWARD = ("-9", "=1+1", "a b", "it's", '"q"', "$HOME `x`", "back\\slash=", "100%!", "é;*", "")


def test_every_choice_survives_the_command_line():
    pairs = tuple((name or "c", name) for name in AWKWARD)
    choices = Choices(
        ReadOptions(AWKWARD, pairs, pairs[::-1], AWKWARD, False, ",", "Sheet 2"),
        ColumnChoices("n", True, 5, (("a=b", 4),), AWKWARD[:3], AWKWARD[3:], AWKWARD),
        parse_model('[a]["b:c"|a]'),
        resamples=499,
        alpha=0.01,
        seed=3,
        power=True,
        question=Question(pairs, pairs[:2], 0.25, 1 / 3),
        group_by="-x",
    )
    without_counts = replace(choices, columns=ColumnChoices(find_counts=False))
    for each in (choices, without_counts, Choices()):
        args = build_parser().parse_args(shlex.split(command_line("-my file.csv", each))[1:])
        assert (args.file, choices_from(args)) == ("./-my file.csv", each)


@pytest.mark.parametrize(
    "text",
    [
        "smokes\nyes\n?\nno\nyes\n",
        "a,b\nx,p\ny,q\nx,q\n",
        "a,b\nx,?\ny,?\nx,?\n",
    ],
    ids=["one column", "nothing missing", "a wholly missing column"],
)
def test_tables_that_allow_no_test_still_give_a_report(text, record, folder):
    (folder / "t.csv").write_text(text)
    assert record("t.csv", *QUICK, "--power", "--report", "r.html")["verdict"] == "untestable"
    assert "No test was possible" in (folder / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "Can't open absent.csv"),
        (["crime.csv", "--model", "[a][b|a]"], "no column “a”, “b”"),
        (["crime.csv", "--keep", "count"], "COLUMN=VALUE"),
        (["crime.csv", "--bin", "count=many"], "whole number"),
        (["crime.csv", "--given", "first_visit=no"], "need an --event"),
        (["crime.csv", "--event", "first_visit=maybe"], "no level 'maybe'"),
        (["crime.csv", "--group-by", "count"], "no column “count”"),
        (["crime.csv", "--report", "crime.csv"], "already an input"),
        (["crime.csv", "--report", "absent/r.html"], "Can't write"),
        (["crime.csv", "--seed", "-1"], "seed"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(arguments, message, capsys, folder):
    assert main(["test", *arguments, "--json"]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err
    assert (folder / "crime.csv").read_bytes() == example_source("crime").data
