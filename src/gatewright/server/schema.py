"""JSON Schema with nothing in it that a reader could do without, since an agent pays for each token."""

from typing import Any

import msgspec

_IDLE = ("title", "default")


def schema_of(shape: type) -> dict[str, Any]:
    whole = msgspec.json.schema(shape)

    def short(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            named = whole["$defs"][node["$ref"].rpartition("/")[2]]
            return short({key: value for key, value in named.items() if key != "description"})
        if "anyOf" in node:  # with null, which is left out instead of sent
            return short(next(each for each in node["anyOf"] if each.get("type") != "null"))
        kept = {key: value for key, value in node.items() if key not in _IDLE and value not in ([], False)}
        if isinstance(node.get("default"), int | float):
            kept["default"] = node["default"]
        for key in kept.keys() & {"items", "additionalProperties"}:
            kept[key] = short(kept[key])
        if "properties" in kept:
            kept["properties"] = {name: short(each) for name, each in kept["properties"].items()}
        return kept

    return short(whole)
