"""The store: the only code that knows its paths, Zarr and Parquet."""
