"""The lessons, one folder each, and the paper's figures.

In a lesson, `model` computes, `figures` draws and `steps` lays out the page.
"""
