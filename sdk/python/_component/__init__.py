"""What runs inside a skill's component, on CPython 3.14. Start reading at `entry`.

It is imported while the component is built, and each call starts from a snapshot taken after that.
`_skillcell` is shared with the interpreter for scripts, and stands in for the operating system.
"""
