"""The data in a report, and results to make one from."""

import json
import re


def data(page):
    """Each candidate gains `alert`, its values by column."""
    night = json.loads(re.search(r'application/json">(.*?)</script>', page.read_text(), re.S)[1])
    for candidate in night["candidates"]:
        candidate["alert"] = dict(zip(night["columns"], candidate["values"], strict=True))
    return night


def save(rows, path):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
