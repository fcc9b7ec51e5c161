"""The stages: each is a function from some rows to columns, and knows nothing of Dask or storage.

They import their science when they compute, because the worker that hands them to its subprocess needs none.
"""
