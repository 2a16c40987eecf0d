"""Conditions to start the program under, as `preexec_fn`."""

import ctypes
import resource

from locations import is_sanitized


def room_for(size):
    """No file can grow past `size` bytes, as on a disk that fills up."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def obey_permissions():
    """Even as root."""
    drop_capability, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


def capped(mebibytes=256, seconds=10):
    """Caps memory and processor time. Sanitizers map terabytes and are slow, so they get leeway."""
    sanitized = is_sanitized()

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (10 if sanitized else 1),) * 2)
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)

    return cap
