"""Step 3: a belief is tested only once it is vouched for, and stays as it was stated."""

import pytest

from marlr_core.analysis.examples import clinic
from marlr_core.analysis.reminder import ReminderSurvey
from marlr_core.cli.main import main
from marlr_core.dashboard.analyst.table_controls import COLUMNS_DRAWER
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.claims import Claim
from marlr_core.networks.files import to_bif

CHAIN = "[smoker][bronchitis|smoker][cough|bronchitis]"


def network(page, way, data=None):
    opened = page(data or clinic(hiding=True), step="3")
    opened.visit.choose(resamples=39)
    return opened.set("How to test", True).set("How do the columns", way)


def draw(opened, *edges):
    for parent, child in edges:
        opened.set("From", parent).set("To", child).click("Add edge")
    return opened


def model(opened):
    return opened.visit.in_force(opened.table).model.name


def test_no_pvalue_before_vouching_and_several_claims_after(page):
    opened = page(example="reminder", step="3")
    assert "A sharp test" in opened.text
    assert "p <" not in opened.text and "p =" not in opened.text
    assert "is not missing at random" in opened.click("Yes, I vouch").text
    opened.open("Write your own claim").set("I believe", "income").set("is unrelated", ["region"])
    claims = opened.click("I vouch for this claim").visit.choices.claims
    assert claims == (Claim("income", "reminder"), Claim("income", "region"))
    assert "Each claim" in opened.text
    assert opened.click("Take back").visit.choices.claims == claims[1:]


def test_drawn_edges_and_the_model_string_are_one_graph(page):
    opened = draw(network(page, "edges"), ("smoker", "bronchitis"), ("bronchitis", "cough"))
    assert model(opened) == "auto"
    assert "not missing at random" in opened.click("I vouch").text
    assert opened.set("How do the columns", "text").widget("Model string").value == CHAIN
    opened.set("Model string", "[smoker][bronchitis][cough|smoker]")
    opened.set("How do the columns", "saturated").set("How do the columns", "edges")
    assert opened.widget("Edges").value == [("smoker", "cough")]
    assert "cycle" in draw(opened, ("cough", "smoker")).text


def test_edges_come_back_with_their_column(page):
    opened = network(page, "text").set("Model string", CHAIN).set("How do the columns", "edges")
    assert model(opened.set("Columns in", ["smoker", "cough"])) == "[smoker][cough]"
    assert model(opened.set("Columns in", [])) == CHAIN


def test_leaving_out_a_column_turns_no_edge_into_a_claim(page):
    opened = draw(network(page, "edges"), ("smoker", "bronchitis"), ("bronchitis", "cough"))
    opened.click("I vouch").step(1).open(COLUMNS_DRAWER).set("Leave out", ["bronchitis"]).step(3)
    assert "“bronchitis”, which has another use or is left out" in opened.text


def test_leaving_out_the_root_picks_no_other(page):
    opened = network(page, "naive-bayes").set("The column that explains", "bronchitis")
    opened.step(1).open(COLUMNS_DRAWER).set("Leave out", ["bronchitis"]).step(3)
    assert opened.widget("The column that explains").value == "bronchitis"
    assert "“bronchitis”, which has another use or is left out" in opened.text


def test_a_draft_gets_a_verdict_only_once_vouched_for(page):
    opened = network(page, "tree")
    assert "learned from these data can't test MAR" in opened.text
    assert model(opened.click("Edit this draft")) == "auto"
    assert len(opened.widget("Edges").value) == 2
    assert model(opened.click("I vouch")).count("|") == 2


def test_continuous_columns_give_no_histogram_until_they_are_taken_out(page):
    frame = ReminderSurvey(size=600).frame()
    frame["rich"] = (frame.pop("income") > 3000).astype("string")
    opened = network(page, "independent", frame.to_csv(index=False).encode())
    assert "unlike “age”" in opened.text
    assert model(opened.click("Keep only")) == "[degree][region][reminder][rich]"
    assert "no histogram" not in opened.text


def test_typed_text_is_kept_and_opens_no_file(page, tmp_path):
    path = tmp_path / "asia.bif"
    path.write_text(to_bif(load_bundled("asia")))
    opened = network(page, "text").set("Model string", str(path)).step(1).step(3)
    assert opened.widget("Model string").value == str(path)
    assert "is not a model" in opened.text


def test_an_uploaded_network_is_kept_and_a_truncated_one_named(page):
    data = to_bif(load_bundled("asia")).encode()
    opened = network(page, "file").set("Network file", ("mine.bif", data, "text/plain"))
    assert model(opened.step(1).step(3)) == "mine.bif"
    assert "truncated" in opened.set("Network file", ("cut.bif", data[:-9], "text/plain")).text


@pytest.mark.parametrize("name", ["asia", "cancer"])
def test_a_simulated_file_is_offered_its_network(page, tmp_path, name):
    path = tmp_path / "t.csv"
    assert main(["simulate", name, "--n", "400", "--output", str(path)]) == 0
    assert model(page(path.read_bytes(), step="3").click("Test with the network")) == name
