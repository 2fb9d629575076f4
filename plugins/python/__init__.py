"""Makes a snapshot of CPython behave like the `python` command. Start reading at `launcher`.

These modules are imported while the component is built, so what they do at import is done once and
frozen. Whatever belongs to one call must wait for `launcher.Run`.

The Python SDK puts them in each skill too, with an entry of its own in the place of `launcher`.
"""
