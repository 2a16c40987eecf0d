"""Faults that mongod makes on request."""

import contextlib


@contextlib.contextmanager
def failing(boom, command, **how):
    """Makes the test's own mongod fail or delay one command, for the worker alone."""
    admin = boom.db.client.admin
    data = {"failCommands": [command], "appName": "starling", **how}
    admin.command("configureFailPoint", "failCommand", mode="alwaysOn", data=data)
    try:
        yield
    finally:
        admin.command("configureFailPoint", "failCommand", mode="off")


def writes_failing(boom):
    return failing(boom, "update", errorCode=14031)  # OutOfDiskSpace
