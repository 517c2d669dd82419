"""Training and prediction on a Dask cluster, with the data left where it is."""

from mrfkit._dask.crf import train_crf
from mrfkit._dask.fitting import fit
from mrfkit._dask.predicting import infer_many, tag

__all__ = ["fit", "infer_many", "tag", "train_crf"]
