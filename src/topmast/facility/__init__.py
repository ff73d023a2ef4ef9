"""Starting the services, singly or as a whole stack on one machine."""

import importlib.util

from topmast_core.errors import TopmastError

if not all(map(importlib.util.find_spec, ["nats", "minio", "psutil", "pydantic_settings"])):
    raise TopmastError("Serving needs the service extra: pip install '.[service]' in the source.")
