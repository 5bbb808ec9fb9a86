import os
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def folder_in_memory():
    """Where the system has one. The code still syncs each commit, but does not wait for a disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        yield Path(folder).resolve()
