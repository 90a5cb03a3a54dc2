"""Sayback learns how people write and suggests their next reply.

```python
from sayback import Sayback

with Sayback("my-home") as sayback:
    print(sayback.suggest("can you review my PR today?", user="maria").suggestions)
```
"""

import os

import lazy_loader

# ONNX Runtime otherwise reports its use to Microsoft. This must be set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The names are those of `__init__.pyi`. Each is imported on first use, so that `--help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
