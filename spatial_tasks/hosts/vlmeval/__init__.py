"""The VLMEvalKit adapter. It keeps to the interface that `ms-vlmeval` shares with upstream."""
