"""The test of MAR under one independence, on columns of any kind. Start at `test.py`."""
