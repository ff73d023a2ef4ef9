"""A short name for any values."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Stands for any JSON values, users' text included, in a subject, header, key or file name."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
