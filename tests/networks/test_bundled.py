import gzip
from importlib.resources import files

import numpy as np
import pytest

from marlr_core.errors import InputError
from marlr_core.networks.bundled import BUNDLED, credit, load_bundled, random_network
from marlr_core.networks.files import read_network
from marlr_core.networks.pgmpy_bridge import from_pgmpy, network_from_pgmpy


@pytest.mark.parametrize("name", ["asia", "alarm", "cancer", "survey", "sachs", "child"])
def test_published_networks_equal_pgmpys_copies(name):
    source = files("pgmpy") / "utils" / "example_models" / f"{name}.bif.gz"
    if not source.is_file():
        pytest.skip("this pgmpy ships no example networks")
    theirs, ours = read_network(gzip.decompress(source.read_bytes()), name), load_bundled(name)
    assert (ours.structure, ours.levels) == (theirs.structure, theirs.levels)
    for table, expected in zip(ours.tables, theirs.tables, strict=True):
        np.testing.assert_allclose(table, expected, atol=1e-12)
    assert "CC BY-SA" in credit(name)


def test_asia_gives_its_published_marginals_in_pgmpy():
    from pgmpy.inference import VariableElimination

    inference = VariableElimination(load_bundled("asia").to_pgmpy())
    for name, expected in {"dysp": 0.436, "xray": 0.1103, "either": 0.0648}.items():
        marginal = inference.query([name], show_progress=False)
        assert marginal.get_value(**{name: "yes"}) == pytest.approx(expected, abs=5e-5)


def test_a_network_comes_back_from_pgmpy():
    network = load_bundled("child")
    structure, levels = from_pgmpy(network.to_pgmpy())
    assert set(structure.edges) == set(network.structure.edges)
    assert levels == dict(zip(network.names, network.levels, strict=True))
    returned = network_from_pgmpy(network.to_pgmpy())
    assert (returned.structure, returned.levels) == (network.structure, network.levels)
    for table, expected in zip(returned.tables, network.tables, strict=True):
        np.testing.assert_allclose(table, expected)


def test_what_is_no_network_is_refused():
    from pgmpy.base import DAG

    with pytest.raises(InputError, match="int is not a model"):
        from_pgmpy(3)
    with pytest.raises(InputError, match="no tables"):
        network_from_pgmpy(DAG([("a", "b")]))


def test_a_bare_graph_and_numbered_states_give_no_levels():
    from pgmpy.base import DAG
    from pgmpy.models import DiscreteBayesianNetwork

    assert from_pgmpy(DAG([("a", "b")]))[1] is None
    numbered = DiscreteBayesianNetwork([("a", "b")])
    numbered.get_random_cpds(n_states=2, inplace=True, seed=0)
    assert from_pgmpy(numbered)[1] is None


def test_random_networks_gain_one_edge_at_a_time():
    previous = set()
    for count in range(22):
        network = random_network(count)
        edges = set(network.structure.edges)
        assert len(edges) == count and edges >= previous
        for parents, table in zip(network.structure.parents, network.tables, strict=True):
            assert table.shape == (2,) * (len(parents) + 1)
            np.testing.assert_allclose(table.sum(axis=-1), 1)
        previous = edges
    with pytest.raises(InputError, match="0 to 21"):
        random_network(22)


def test_an_unknown_name_gets_the_list():
    with pytest.raises(InputError, match=", ".join(BUNDLED)):
        load_bundled("../asia")
