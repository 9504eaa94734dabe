"""What several tests do with a DataFrame."""

from marlr_core import Table


def encode(frame, counts=False):
    table = Table(frame, counts=counts)
    return table.observations(table.names)
