"""Job settings, the plan and the stages: the only code that knows Dask."""
