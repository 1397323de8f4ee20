"""Make up scenes or read annotated photos, and ask questions about them.

`scene` and `questions` are the demo's, whose pictures never change. The rest is the generator.
"""

VERSION = 1
"""The generator's version. It is raised whenever a seed would give other questions or pictures."""
