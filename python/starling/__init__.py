"""Classifier scores, light-curve properties and Villar fits for ZTF alerts.

>>> alerts = starling.enrich("night.tar.gz")
>>> fits = starling.fit(photometry)

A thin layer over the C library, which does all the science and runs without the GIL.
"""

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
from starling._model import model_flux, model_magnitude, plot_fit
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
    "light_curves",
    "model_flux",
    "model_magnitude",
    "plot_fit",
]
