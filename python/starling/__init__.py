"""Classifier scores, light-curve properties and Villar fits for ZTF and Rubin alerts.

>>> alerts = starling.enrich("night.tar.gz")
>>> fits = starling.fit(photometry)

A thin layer over the C library, which does all the science and runs without the GIL.
"""

from starling._astropy import to_table
from starling._curves import light_curves
from starling._engine import Engine, enrich, fit
from starling._errors import (
    ArgumentError,
    CancelledError,
    DeviceError,
    FileError,
    InputError,
    InputWarning,
    OutOfMemoryError,
    StarlingError,
    UnavailableError,
    UntrainedWarning,
)
from starling._library import version as _version
from starling._model import fit_covariance, model_flux, model_magnitude
from starling._plot import plot_fit
from starling._scores import feature_names

__version__ = _version()

__all__ = [
    "ArgumentError",
    "CancelledError",
    "DeviceError",
    "Engine",
    "FileError",
    "InputError",
    "InputWarning",
    "OutOfMemoryError",
    "StarlingError",
    "UnavailableError",
    "UntrainedWarning",
    "enrich",
    "feature_names",
    "fit",
    "fit_covariance",
    "light_curves",
    "model_flux",
    "model_magnitude",
    "plot_fit",
    "to_table",
]
