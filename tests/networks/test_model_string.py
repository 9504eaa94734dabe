import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marlr_core.errors import InputError
from marlr_core.networks.model_string import parse_model_string, to_model_string
from marlr_core.networks.network import Structure


def test_spaces_and_line_breaks_are_layout():
    structure = parse_model_string(' [ C | age group : "a:b" ]\n[age group] ["a:b"]\n')
    assert structure == Structure(("C", "age group", "a:b"), ((1, 2), (), ()))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text('ab []|:"\\\n\té', max_size=4), min_size=3, max_size=3, unique=True))
def test_any_names_come_back(names):
    structure = Structure(tuple(names), ((), (0,), (1, 0)))
    assert parse_model_string(to_model_string(structure)) == structure


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[A|B][B|A]", "cycle"),
        ("[A|A]", "cycle: A → A"),
        ("[A][B][C|A,B]", "'A,B' a parent"),
        ("[A][A]", "'A' 2 times"),
        ("[A][B|A", r"'\[B\|A'"),
        (r'["\q"]', "backslash"),
        ("", "can't be read"),
    ],
)
def test_a_fault_is_named(text, named):
    with pytest.raises(InputError, match=named):
        parse_model_string(text)
