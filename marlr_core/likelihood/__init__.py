"""The three terms of the likelihood ratio, and the ratio.

Other folders use `ratio`, `face_value`, `profile`, `restarts` and `sampled_constraints`, and
nothing else.
"""
