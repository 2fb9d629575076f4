"""Schemas and arguments, under ordinary Python. tests/python-sdk covers what needs the sandbox."""

import dataclasses
import datetime
import enum
import unittest
from pathlib import Path
from typing import Annotated, Any, Literal, Optional, TypedDict

from skillcell import Outcome, _docstring, _skill, _tool, tool, wants
from skillcell._outcome import to_json


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


@dataclasses.dataclass
class Node:
    """A node.

    Attributes:
        size: How large.
    """

    size: Size = Size.SMALL
    below: "list[Node]" = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Point:
    x: float


@dataclasses.dataclass
class Group:
    members: "list[Group | Point]"


class Options(TypedDict, total=False):
    path: Path


def prepare(function):
    return _tool.prepare([_skill.Declared(function, "f", {})])["f"]


def taking(hint):
    def function(value: hint):
        pass

    return prepare(function)


class Hints(unittest.TestCase):
    def test_each_hint_has_a_schema(self):
        text, null = {"type": "string"}, {"type": "null"}
        for hint, schema in [
            (Any, {}),
            (bool, {"type": "boolean"}),
            (Optional[str], {"anyOf": [text, null]}),  # noqa: UP045
            (str | Path, text),
            (Literal["a", "b"], {"type": "string", "enum": ["a", "b"]}),
            (Size, {"type": "string", "enum": ["s", "l"]}),
            (list[str], {"type": "array", "items": text}),
            (dict[str, str], {"type": "object", "additionalProperties": text}),
            (Annotated[str, "A.", {"minLength": 1}], text | {"description": "A.", "minLength": 1}),
        ]:
            with self.subTest(hint):
                self.assertEqual(taking(hint).spec["input_schema"]["properties"]["value"], schema)

    def test_arguments_arrive_as_their_types(self):
        for hint, given, expected in [
            (int, 1.0, 1),
            (float, 1, 1.0),
            (int | float, 1.5, 1.5),
            (int | bool, True, True),
            (Size | None, None, None),
            (Size | str, "l", Size.LARGE),
            (Size | str, "other", "other"),
            (set[int], [1, 1], {1}),
            (tuple[int, Path], [1, "a"], (1, Path("a"))),
            (tuple[int, ...], [1, 2], (1, 2)),
            (dict[str, Size], {"a": "s"}, {"a": Size.SMALL}),
            (datetime.date, "2020-01-02", datetime.date(2020, 1, 2)),
            (Options, {"path": "a"}, {"path": Path("a")}),
            (Node | Point, {"x": 1}, Point(1.0)),
            (Point | Node, {"below": [{"size": "l"}]}, Node(below=[Node(Size.LARGE)])),
            (Group, {"members": [{"x": 1}, {"members": []}]}, Group([Point(1.0), Group([])])),
            (datetime.date | str, "soon", "soon"),
            (datetime.date | datetime.datetime, "2020-01-02T03", datetime.datetime(2020, 1, 2, 3)),
        ]:
            with self.subTest(hint):
                self.assertEqual(repr(taking(hint).load({"value": given})["value"]), repr(expected))

    def test_a_value_that_does_not_convert_names_its_field(self):
        for hint in (datetime.date, datetime.date | None):
            with self.subTest(hint), self.assertRaisesRegex(ValueError, "^`value`: .*soon"):
                taking(hint).load({"value": "soon"})

    def test_a_record_may_refer_to_itself(self):
        fields = taking(Node).spec["input_schema"]["$defs"]["Node"]["properties"]
        self.assertEqual(fields["below"]["items"], {"$ref": "#/$defs/Node"})
        self.assertEqual(fields["size"]["description"], "How large.")
        self.assertEqual(fields["size"]["default"], "s")

    def test_only_parameters_without_defaults_are_required(self):
        def add(a: int, b: int = 1) -> int | Outcome[int]:
            pass

        spec = prepare(add).spec
        self.assertEqual(spec["input_schema"]["required"], ["a"])
        self.assertIs(spec["input_schema"]["additionalProperties"], False)
        self.assertEqual(spec["output_schema"], {"type": "integer"})

    def test_results_become_json(self):
        result = [Node(), Path("é"), {1}, datetime.date(2020, 1, 2)]
        self.assertEqual(to_json(result), '[{"size":"s","below":[]},"é",[1],"2020-01-02"]')


class Docstrings(unittest.TestCase):
    def test_both_styles_say_the_same(self):
        google = """Adds two
        numbers.

        Args:
            a (int): The first,
                of two: this.
            b: The second.

        Returns:
            The sum.
        """
        rest = """Adds two
        numbers.

        :param int a: The first,
            of two: this.
        :param b: The second.
        :type b: int
        :returns: The sum.
        """
        fields = {"a": "The first, of two: this.", "b": "The second."}
        for docstring in (google, rest):
            description, about = _docstring.parse(docstring)
            self.assertEqual(description, "Adds two numbers.\n\nReturns: The sum.")
            self.assertEqual(about, fields)


class Mistakes(unittest.TestCase):
    def test_each_says_what_is_wrong(self):
        def untyped(a): ...
        def starred(*a: int): ...
        def binary(a: list[bytes]): ...
        def keyed(a: dict[int, str]): ...
        def undefined(a: "Absent"): ...  # noqa: F821
        def unfit() -> complex: ...
        def stray():
            """:param a: Gone."""

        def generator():
            yield

        for function, message in [
            (untyped, "`a` needs a type hint"),
            (starred, "`a` must be a parameter that can be given by its name"),
            (binary, "`a`: JSON has no form for `bytes`"),
            (keyed, "must be `str`"),
            (undefined, "'Absent' is not defined"),
            (unfit, "its result: JSON has no form for `complex`"),
            (stray, "describes `a`, which is not a parameter"),
            (generator, "cannot `yield`"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(_tool.Mistake, message):
                prepare(function)

    def test_two_tools_cannot_share_a_name(self):
        with self.assertRaisesRegex(_tool.Mistake, "another has that name"):
            _tool.prepare([_skill.Declared(lambda: 1, "f", {})] * 2)

    def test_declarations_refuse_a_bare_string(self):
        self.assertRaisesRegex(TypeError, "name=", tool, "name")
        self.assertRaisesRegex(TypeError, "list of strings", wants, read="**")
