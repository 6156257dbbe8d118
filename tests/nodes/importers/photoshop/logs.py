"""Writes events as ScriptListener does. Names of up to four characters become codes."""

import itertools
import json
from typing import NamedTuple


class Object(NamedTuple):
    kind: str
    keys: dict


class Unit(NamedTuple):
    unit: str
    value: float


class Enum(NamedTuple):
    value: str


class Reference(NamedTuple):
    form: str
    kind: str
    value: object = None


class Links(tuple):
    """One reference with several links."""


_numbers = itertools.count(1)


def event(name, /, **keys):
    lines = ["// " + "=" * 55]
    action = _identifier(name, lines)
    data = _descriptor(keys, lines) if keys else "undefined"
    return "\n".join([*lines, f"executeAction( {action}, {data}, DialogModes.NO );\n\n"])


def _identifier(name, lines):
    variable = "id" + name.strip("#")
    short = len(name) <= 4 and name not in LONG
    call = f'charIDToTypeID( "{name:4}" )' if short else f'stringIDToTypeID( "{name}" )'
    lines.append(f"    var {variable} = {call};")
    return variable


LONG = {"to", "set", "make", "hue", "type", "mode"}


def _new(prefix, kind, lines):
    lines.append(f"    var {(variable := f'{prefix}{next(_numbers)}')} = new {kind}();")
    return variable


def _descriptor(keys, lines):
    variable = _new("desc", "ActionDescriptor", lines)
    for key, value in keys.items():
        _put(variable, [_identifier(key, lines)], value, lines)
    return variable


def _put(owner, key, value, lines):
    match value:
        case Object(kind, keys):
            form, given = "Object", [_descriptor(keys, lines), _identifier(kind, lines)][::-1]
        case Unit(unit, number):
            form, given = "UnitDouble", [_identifier(unit, lines), f"{number:f}"]
        case Enum(choice):
            form, given = "Enumerated", [_identifier("Ordn", lines), _identifier(choice, lines)]
        case Reference() | Links():
            form, given = "Reference", [_new("ref", "ActionReference", lines)]
            for how, kind, which in value if isinstance(value, Links) else [value]:
                link = [_identifier(kind, lines)]
                link += [_identifier("Ordn", lines)] * (how == "Enumerated")
                if which is not None:
                    by_id = how in ("Enumerated", "Property")
                    link.append(_identifier(which, lines) if by_id else json.dumps(which))
                lines.append(f"    {given[0]}.put{how}( {', '.join(link)} );")
        case list():
            form, given = "List", [_new("list", "ActionList", lines)]
            for item in value:
                _put(given[0], [], item, lines)
        case str():
            form, given = "String", [f'"""{value}"""']
        case _:
            form = {bool: "Boolean", int: "Integer", float: "Double"}[type(value)]
            given = [json.dumps(value)]
    lines.append(f"    {owner}.put{form}( {', '.join(key + given)} );")


def pixels(number):
    return Unit("#Pxl", number)


SELECTION = Reference("Property", "Chnl", "fsel")
LAYER = Reference("Enumerated", "Lyr", "Trgt")
NOISE = event("hostFocusChanged", active=True, dontRecord=True) + event(
    "modalStateChanged", Lvl=1, Stte=Enum("enter"), Ttl="Levels"
)
UNDO = event("slct", null=Reference("Enumerated", "HstS", "Prvs"))
REDO = event("slct", null=Reference("Enumerated", "HstS", "Nxt"))
DESELECT = event("setd", null=SELECTION, T=Enum("None"))
STROKE = event(
    "toolModalStateChanged",
    Stte=Enum("enter"),
    Tool=Object("Tool", {"Idnt": "pntb", "Ttl": "Brush Tool"}),
    Knd=Enum("Pnt"),
    kcanDispatchWhileModal=True,
)


def opened(path):
    call = f"new File( {json.dumps(path)} )"
    return event("Opn", null="?").replace("putString", "putPath").replace('"""?"""', call)


def channel(name):
    return Reference("Enumerated", "Chnl", name)


def levels(name="Cmps", **keys):
    return {"Adjs": [Object("LvlA", {"Chnl": channel(name), **keys})]}


def curves(name, *points):
    corners = [Object("Pnt", {"Hrzn": float(x), "Vrtc": float(y)}) for x, y in points]
    return {"Adjs": [Object("CrvA", {"Chnl": channel(name), "Crv": corners})]}


def blur(radius):
    return event("GsnB", Rds=pixels(radius))


def marquee(left, top, right, bottom, how="setd", kind="Rctn", unit="#Pxl"):
    sides = {"Top": top, "Left": left, "Btom": bottom, "Rght": right}
    return event(how, null=SELECTION, T=Object(kind, {k: Unit(unit, v) for k, v in sides.items()}))


def lasso(*points):
    corners = [Object("Pnt", {"Hrzn": pixels(x), "Vrtc": pixels(y)}) for x, y in points]
    return event("setd", null=SELECTION, T=Object("Plgn", {"Pts": corners}), AntA=True)


def adjustment_layer(kind, **keys):
    using = Object("AdjL", {"Type": Object(kind, keys)})
    return event("Mk", null=Reference("Class", "AdjL"), Usng=using)


def adjusted(kind, **keys):
    return event("setd", null=Reference("Enumerated", "AdjL", "Trgt"), T=Object(kind, keys))


def layer(**keys):
    return event("setd", null=LAYER, T=Object("Lyr", keys))


def pick(name):
    return event("slct", null=Reference("Name", "Lyr", name), MkVs=False)
