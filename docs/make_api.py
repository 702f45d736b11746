"""Writes docs/api.md from the docstrings of the installed package: `python docs/make_api.py`."""

import ast
import inspect
import re
import tomllib
from annotationlib import Format, get_annotations
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path

MODULES = ["gostyle", "gostyle.learn", "gostyle.report.plots"]
HEADER = "# API reference\n\nGenerated from the docstrings by `python docs/make_api.py`."
PUBLIC_MEMBERS = tomllib.loads(Path(__file__).with_name("api_members.toml").read_text("utf-8"))


def format_docstring(docstring: str | None) -> str:
    """Return Markdown in which the sections of a NumPy-style docstring become lists."""
    lines, section = [], ""
    text = re.sub(r"^(.+)\n-{3,}$", r"**\1**", inspect.cleandoc(docstring or ""), flags=re.M)
    for line in text.splitlines():
        if re.fullmatch(r"\*\*[\w ]+\*\*", line):
            section = line.strip("*")
            lines += [line, ""]
        elif section not in ("Parameters", "Attributes", "Returns", "Yields", "Raises") or not line:
            lines.append(line)
        elif line.startswith(" "):  # an entry's description, or its continuation
            lines[-1] += (
                f"{' ' if lines[-1][-1:] in '.,;:' or not line.strip()[0].isupper() else '. '}{line.strip()}"
            )
        else:
            lines.append("- " + re.sub(r"^([\w*][\w, *]*?) :", r"`\1`:", line))
    return "\n".join(lines)


def format_return_type(function: object) -> str:
    """Return the return annotation as the source spells it. Compiled functions have none."""
    function = inspect.unwrap(getattr(function, "__func__", function))
    annotations = get_annotations(function, format=Format.STRING) if inspect.isfunction(function) else {}
    return f" -> {annotations['return']}" if "return" in annotations else ""


def format_signature(name: str, function: object) -> str:
    parameters = inspect.signature(function, annotation_format=Format.STRING).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")]
    return f"{name}{inspect.Signature(plain)}{format_return_type(function)}"


def find_fields(cls: type) -> dict[str, tuple[str, str | None]]:
    """Return the type and the docstring of each annotated attribute of `cls` and its bases."""
    fields = {}
    for owner in reversed(cls.__mro__):
        if owner.__module__.startswith("gostyle") and get_annotations(owner, format=Format.STRING):
            body = ast.parse(inspect.getsource(owner)).body[0].body
            for node, following in pairwise([*body, None]):
                if isinstance(node, ast.AnnAssign):
                    docstring = following.value.value if isinstance(following, ast.Expr) else None
                    fields[node.target.id] = ast.unparse(node.annotation), docstring
    return fields


def format_member(cls: type, name: str) -> str:
    """Return the list item of one member. Raises AttributeError if `cls` has no such member."""
    if field := find_fields(cls).get(name):
        title, docstring = f"{name}: {field[0]}", field[1]
    elif isinstance(member := getattr(cls, name), property | cached_property) or inspect.isdatadescriptor(
        member
    ):
        getter = getattr(member, "fget", None) or getattr(member, "func", None)
        title, docstring = name + format_return_type(getter).replace(" ->", ":"), member.__doc__
    else:
        title, docstring = format_signature(name, member), member.__doc__
    return f"- `{title}`{': ' * bool(docstring)}" + re.sub(r"\n(?=.)", "\n  ", format_docstring(docstring))


def format_entry(name: str, value: object) -> Iterator[str]:
    yield f"### {name}"
    if (
        not inspect.isclass(value)
        or "\nParameters\n" in inspect.cleandoc(value.__doc__ or "")
        or hasattr(value, "fit")
    ):
        yield f"`{format_signature(name, value)}`"
    if value.__doc__ and not value.__doc__.startswith(f"{name}("):  # a dataclass's generated docstring
        yield format_docstring(value.__doc__)
    if inspect.isclass(value) and not issubclass(value, Exception):
        yield "**Members**"
        yield "\n".join(format_member(value, member) for member in PUBLIC_MEMBERS[name].split())


def build_reference() -> str:
    parts = [HEADER]
    for module in map(import_module, MODULES):
        values = {name: getattr(module, name) for name in module.__all__ if callable(getattr(module, name))}
        parts += [f"## {module.__name__}", ", ".join(f"[{name}](#{name.lower()})" for name in values)]
        for name, value in values.items():
            parts += format_entry(name, value)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(build_reference(), "utf-8", newline="\n")
