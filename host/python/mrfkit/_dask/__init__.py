"""What mrfkit.dask is made of. Dask does all the scheduling, moving and recovering."""
