"""A wrong type of argument is bad input like any other."""

import pytest

import marlr_core as marlr

FRAME = marlr.simulate("cancer", n=50)


@pytest.mark.parametrize(
    ("function", "arguments", "keywords"),
    [
        (marlr.read_table, [3], {}),
        (marlr.diagnose, [FRAME], {"alpha": "0.05"}),
        (marlr.mar_test, [FRAME], {"alpha": None}),
        (marlr.mar_test, [FRAME], {"rng": "a"}),
        (marlr.mar_test, [FRAME], {"progress": True}),
        (marlr.power, [FRAME], {}),
        (marlr.simulate, ["asia"], {"sigma": "0.05"}),
    ],
)
def test_a_wrong_type_is_an_input_error(function, arguments, keywords):
    with pytest.raises(marlr.InputError):
        function(*arguments, **keywords)
