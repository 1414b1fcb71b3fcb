"""The engine on the workers of a Dask scheduler. It needs the optional extra ``cluster``."""
