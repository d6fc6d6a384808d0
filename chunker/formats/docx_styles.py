"""What a Word document's styles and numbering definitions make of its paragraphs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from chunker.formats.numbering import written

_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_BODY_TEXT = 9


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def child(element: Any, name: str) -> Any:
    return None if element is None else element.find(f"{{*}}{name}")


def value(element: Any, attribute: str = "val") -> str | None:
    """Word's attributes are in their element's namespace, of which there are two."""
    if element is None:
        return None
    found: str | None = element.get(element.tag[: element.tag.index("}") + 1] + attribute)
    return found


def is_on(flag: Any) -> bool:
    return flag is not None and value(flag) not in ("0", "false", "off")


class Styles:
    def __init__(self, parts: list[Any]) -> None:
        self._styles = {value(s, "styleId"): s for part in parts for s in part.iterfind("{*}style")}

    def find(self, properties: Any, name: str) -> Any:
        """A paragraph's or run's own property, or else that of its style."""
        if (found := child(properties, name)) is not None or properties is None:
            return found
        group = local_name(properties)
        inherited = (child(child(style, group), name) for style in self._lineage(properties))
        return next((found for found in inherited if found is not None), None)

    def heading_level(self, properties: Any) -> int:
        if (outline := value(self.find(properties, "outlineLvl"))) is not None:
            return (int(outline) + 1) % (_BODY_TEXT + 1)
        names = [value(child(style, "name")) for style in self._lineage(properties)]
        for name in filter(None, [*names, value(child(properties, "pStyle"))]):
            if match := re.fullmatch(r"heading ?(\d)|title", name.lower()):
                return int(match[1] or 1)
        return 0

    def _lineage(self, properties: Any) -> Iterator[Any]:
        name = value(child(properties, "pStyle")) or value(child(properties, "rStyle"))
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield (style := self._styles[name])
            name = value(child(style, "basedOn"))


class Numbering:
    """Counts as Word does: lists that share a definition count on, unless one restarts."""

    def __init__(self, parts: list[Any], styles: Styles) -> None:
        self._styles = styles
        self._lists = {value(n, "numId"): n for part in parts for n in part.iterfind("{*}num")}
        self._definitions = {
            value(definition, "abstractNumId"): definition
            for part in parts
            for definition in part.iterfind("{*}abstractNum")
        }
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def next(self, properties: Any) -> tuple[str, int]:
        """A paragraph's marker and its depth from 1, or nothing and 0."""
        own = self._styles.find(properties, "numPr")
        if (listed := self._lists.get(key := value(child(own, "numId")))) is None:
            return "", 0
        depth, shared = int(value(child(own, "ilvl")) or 0), value(child(listed, "abstractNumId"))
        definition = self._definitions.get(shared)
        stated = [
            *(() if definition is None else definition.iter("{*}lvl")),
            *listed.iter("{*}lvl"),
        ]
        levels = {int(value(level, "ilvl") or 0): level for level in stated}

        def setting(level: int, name: str) -> str | None:
            return value(child(levels.get(level), name))

        counts = self._counts[shared] = {
            n: c for n, c in self._counts[shared].items() if n <= depth
        }
        counts[depth] = counts[depth] + 1 if depth in counts else int(setting(depth, "start") or 1)
        for override in listed.iterfind("{*}lvlOverride"):
            restart = value(child(override, "startOverride"))
            if (
                restart
                and value(override, "ilvl") == str(depth)
                and (key, depth) not in self._begun
            ):
                counts[depth] = int(restart)
        self._begun.add((key, depth))

        def shown(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            count = counts.setdefault(level, int(setting(level, "start") or 1))
            is_legal = is_on(child(levels.get(depth), "isLgl"))
            return written(
                count, "1" if is_legal else _STYLES.get(setting(level, "numFmt") or "", "1")
            )

        if setting(depth, "numFmt") == "bullet":
            return "", depth + 1
        return re.sub(r"%(\d)", shown, setting(depth, "lvlText") or ""), depth + 1
