"""A pytest plugin that runs before tests import PyTorch or Hugging Face libraries, which read these variables once."""

import os
import tempfile

_FOLDER = tempfile.TemporaryDirectory(prefix="spatial-tasks-tests-")

# The workers of pytest-xdist inherit what is set here, so the user's own value is handed down under another name.
USERS_HF_HOME = os.environ.setdefault("TESTS_USERS_HF_HOME", os.environ.get("HF_HOME", "~/.cache/huggingface"))
"""For real models, which would otherwise be downloaded again in every session."""

os.environ.pop("HF_HUB_OFFLINE", None)
os.environ.update(
    HF_HOME=f"{_FOLDER.name}/home",
    HF_DATASETS_CACHE=f"{_FOLDER.name}/datasets",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    OMP_NUM_THREADS="1",  # Each core already has a process of pytest.
    OPENCV_FOR_THREADS_NUM="1",
)
