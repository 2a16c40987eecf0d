"""The forms in which alerts are given, as the library's starling_alerts."""

import ctypes
import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from starling._library import Alerts, Bytes, encode_path, strings
from starling._packets import container, is_decoded_packet

PathLike = str | os.PathLike[str]
Packet = bytes | bytearray | memoryview
AnyAlerts = (
    PathLike
    | Packet
    | Mapping[str, Any]
    | Iterable[PathLike]
    | Iterable[Packet | Mapping[str, Any]]
)


def is_packet(value: object) -> bool:
    return isinstance(value, Packet) or is_decoded_packet(value)


def describe(alerts: Any) -> Alerts:
    """The result keeps alive all that it points to."""
    if isinstance(alerts, str | os.PathLike) or is_packet(alerts):
        alerts = [alerts]
    elif isinstance(alerts, pd.DataFrame | Mapping) or hasattr(alerts, "colnames"):
        raise TypeError(
            "alerts are paths, or packets as bytes or as dicts with a candidate or a diaSource; "
            "for a table, pass a column or its rows"
        )
    elif hasattr(alerts, "read"):
        alerts = [alerts.read()]
    items = list(alerts)
    described = Alerts(size=ctypes.sizeof(Alerts), count=len(items))
    if all(map(is_packet, items)):
        raw = [bytes(item) if isinstance(item, Packet) else container(item) for item in items]
        described.packets = (Bytes * len(raw))(*(Bytes(packet, len(packet)) for packet in raw))
    elif all(isinstance(item, str | os.PathLike) for item in items):
        described.paths = strings([encode_path(item) for item in items])
    else:
        raise TypeError("alerts must be all paths, or all packets")
    return described
