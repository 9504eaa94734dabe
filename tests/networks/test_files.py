import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marlr_core.errors import InputError
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.files import read_network, to_bif
from marlr_core.networks.models import load_model, load_network
from marlr_core.networks.network import Network, Structure

BIF = """// Saved by hand
network "garden" { property "a; note }" ; }
variable "rain" { type discrete[2] { "très fort" "none" }; property position = (1, 2) ; }
variable wet { type discrete [ 2 ] { yes, no }; } /* the lawn */
probability ( "rain" ) { table 0.2 0.8 ; }
probability ( "wet" "rain" ) { table 1 0 0 1 ; }"""
NET = """net { node_size = (80 40); }
node rain { label = "50% states = (1)"; states = ("très fort" "none"); }
discrete node wet { states = ("yes" "no"); }
potential (rain) { data = ( 1 4 ); }
potential (wet | rain) { data = (( 1 0 ) % rain=très fort
  ( 0 1 )); % rain=none
}"""
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?><smile id="garden"><nodes>
<cpt id="rain"><state id="très fort"/><state id="none"/><probabilities>0.2 0.8</probabilities></cpt>
<deterministic id="wet"><state id="yes"/><state id="no"/><parents>rain</parents>
<resultingstates>yes no</resultingstates></deterministic></nodes></smile>"""
XMLBIF = """<BIF VERSION="0.3"><NETWORK><NAME>garden</NAME>
<VARIABLE><NAME>rain</NAME><OUTCOME>très fort</OUTCOME><OUTCOME>none</OUTCOME></VARIABLE>
<VARIABLE><NAME> wet </NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><TABLE>1 0 0 1</TABLE></DEFINITION></NETWORK></BIF>"""
FORMATS = pytest.mark.parametrize(
    "text", [BIF, NET, XDSL, XMLBIF], ids=["bif", "net", "xdsl", "xml"]
)


def assert_same_distribution(actual, expected, tolerance=1e-12):
    assert set(actual.structure.edges) == set(expected.structure.edges)
    for index, name in enumerate(expected.names):
        own = actual.names.index(name)
        assert actual.levels[own] == expected.levels[index]
        parents = [actual.names[parent] for parent in actual.structure.parents[own]]
        axes = [parents.index(expected.names[p]) for p in expected.structure.parents[index]]
        table = actual.tables[own].transpose(*axes, -1)
        np.testing.assert_allclose(table, expected.tables[index], atol=tolerance)


@FORMATS
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(text, encoding):
    garden = Network(
        Structure(("rain", "wet"), ((), (0,))),
        (("très fort", "none"), ("yes", "no")),
        (np.array([0.2, 0.8]), np.eye(2)),
    )
    data = text.replace("\n", "\r\n").encode(encoding)
    assert_same_distribution(read_network(data, "garden.txt"), garden)


@pytest.mark.parametrize("writer", ["BIFWriter", "XMLBIFWriter", "NETWriter", "XDSLWriter"])
def test_files_written_by_pgmpy(writer, tmp_path):
    from pgmpy import readwrite

    survey, path = load_bundled("survey"), tmp_path / "survey"
    getattr(readwrite, writer)(survey.to_pgmpy()).write(str(path))
    assert_same_distribution(read_network(path.read_bytes(), path.name), survey, 1e-4)


@FORMATS
def test_no_truncated_file_is_read(text):
    for end in range(len(text)):
        with pytest.raises(InputError, match=r"'cut'.*(truncated|no variables)"):
            read_network(text[:end].encode(), "cut")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('( "rain" )', "( rain | wet )", "cycle: (rain|wet) → "),
        ('"wet" "rain"', "wet | snow", "'snow'"),
        ("0.2 0.8", "0.2 0.3 0.5", "'rain' has 3 numbers"),
        ("0.2 0.8", "0.9 0.8", "'rain'.*sum to 1"),
        ("0.2 0.8", "0.2 much", "much"),
        ("table 1 0 0 1", "(none) 0, 1", "'wet'.*missing"),
        ("table 1 0 0 1", "(hail) 0, 1", "'hail'"),
        ("yes, no", "yes, yes", "level 'yes'"),
        ("discrete [ 2 ] { yes, no }", "continuous", "'wet' has no levels"),
    ],
)
def test_a_fault_is_named(old, new, named):
    with pytest.raises(InputError, match=named):
        read_network(BIF.replace(old, new).encode(), "garden.bif")


def test_bif_tables_defaults_and_rows():
    for source in ("table 0.9 0.3 0.1 0.7", "(très fort) 0.9, 0.1; default 0.3, 0.7"):
        network = read_network(BIF.replace("table 1 0 0 1", source).encode(), "garden.bif")
        np.testing.assert_allclose(network.tables[1], [[0.9, 0.1], [0.3, 0.7]])


def test_a_small_file_cannot_ask_for_a_huge_table():
    names = [f"v{index}" for index in range(30)]
    text = "".join(f'node {name} {{ states = ("a" "b"); }}' for name in names)
    text += "".join(f"potential ({name}) {{ }}" for name in names[1:])
    text += f"potential (v0 | {' '.join(names[1:])}) {{ }}"
    with pytest.raises(InputError, match="more than 5,000,000"):
        read_network(text.encode(), "huge.net")


def test_a_picture_is_refused():
    with pytest.raises(InputError, match=r"'photo\.bif'"):
        read_network(b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "photo.bif")


def test_pgmpy_reads_our_bif():
    from pgmpy.readwrite import BIFReader

    cancer = load_bundled("cancer")
    assert BIFReader(string=to_bif(cancer)).get_model().get_cpds("Cancer") == (
        cancer.to_pgmpy().get_cpds("Cancer")
    )


awkward = st.lists(
    st.text('aA1 %,;|(){}"/*\\\né漢<', max_size=4) | st.sampled_from(["table", "variable", "%20"]),
    min_size=2,
    max_size=2,
    unique=True,
).map(tuple)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(awkward, awkward, awkward)
def test_bif_reads_back_with_any_names(names, first_levels, second_levels):
    tables = (np.array([1 / 3, 2 / 3]), np.array([[1e-9, 1 - 1e-9], [0.25, 0.75]]))
    network = Network(Structure(names, ((), (0,))), (first_levels, second_levels), tables)
    assert_same_distribution(read_network(to_bif(network).encode(), "fitted.bif"), network)


def test_utf8_that_looks_like_noise():
    text = "variable A{type discrete[2]{≤5,>5};} probability(A){table .5,.5;}"
    assert read_network(text.encode(), "le.bif").levels == (("≤5", ">5"),)


def test_other_programs_load_any_names(tmp_path):
    import pyagrum
    from pgmpy.readwrite import BIFReader

    odd = ("0.5", "<5", "20-29", "1e5", "-1", "7", "a+b", "très fort", "table", "_x", "", "5 to 9")
    names = ("2020", "type", "default risk")
    levels = (odd, ("stable", "variable"), ("no_default", "probability"))
    rng = np.random.default_rng(0)
    tables = tuple(rng.dirichlet(np.ones(k), n) for k, n in [(12, ()), (2, 12), (2, 2)])
    network = Network(Structure(names, ((), (0,), (1,))), levels, tables)
    path = tmp_path / "fitted.bif"
    path.write_text(to_bif(network))
    assert_same_distribution(load_network(path), network)
    agrum, cpds = pyagrum.loadBN(str(path)), BIFReader(str(path)).get_model().get_cpds()
    for index, table in enumerate(tables):
        np.testing.assert_allclose(agrum.cpt(index).toarray(), table, atol=1e-6)
        own = next(cpd for cpd in cpds if cpd.variable == agrum.variable(index).name())
        np.testing.assert_allclose(own.values.T, table)


NOISY = XDSL.replace("deterministic", "noisymax").replace("resultingstates", "parameters")
EXPRESSION = NET[: NET.rindex("data")] + "model_nodes = (); model_data = (Binomial (1, 0.2)); }"


@pytest.mark.parametrize(
    ("text", "cause"),
    [(NOISY, "noisy-max"), (EXPRESSION, "expression"), (BIF.replace("0.8", "8"), "sum to 1")],
    ids=["noisy-max", "expression", "bad table"],
)
def test_a_structure_without_tables_can_be_tested_but_not_simulated(text, cause, tmp_path):
    path = tmp_path / "garden"
    path.write_text(text, encoding="utf-8")
    model = load_model(path)
    assert model.structure.edges == (("rain", "wet"),)
    assert model.levels == {"rain": ("très fort", "none"), "wet": ("yes", "no")}
    with pytest.raises(InputError, match=f"no data can be simulated.*{cause}"):
        load_network(path)


@pytest.mark.parametrize(("values", "levels"), [("0 1", ("0", "1")), ("0 5 9", ("0 - 5", "5 - 9"))])
def test_numbered_states_of_hugin_need_no_labels(values, levels):
    text = NET.replace('("yes" "no");', f'("" ""); state_values = ({values});')
    assert read_network(text.encode(), "garden.net").levels[1] == levels
