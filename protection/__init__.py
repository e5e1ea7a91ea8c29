"""Photos in, protected photos out: reading, faces, models and methods."""

import os

# Apple's GPUs lack the gradients of a few operations, and torch reads this as it is imported.
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")
