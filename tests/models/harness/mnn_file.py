"""Reads any field of a .mnn file by its name in our schema: `net.oplists[0].main.common.relu`."""

import re
from pathlib import Path

import numpy as np

SCALARS = {"bool": "?", "byte": "b", "ubyte": "B", "ushort": "H", "int": "i", "uint": "I", "long": "q", "float": "f"}


def _read_schema():
    folder = Path(__file__).parents[3] / "schema"
    text = re.sub("//.*", "", "".join(path.read_text() for path in [folder / "mnn.fbs", *folder.glob("mnn/*.fbs")]))
    enums, tables = {}, {}
    for kind, name, width, body in re.findall(r"(enum|union) (\w+)(?: : (\w+))? {(.*?)}", text, re.S):
        members = {0: None} if kind == "union" else {}
        for member, number in re.findall(r"(\w+)(?: = (\d+))?", body):
            members[int(number) if number else max(members, default=-1) + 1] = member
        enums[name] = (width, members)
    for name, body in re.findall(r"table (\w+) {(.*?)}", text, re.S):
        fields = re.findall(r"(\w+): ([\w\[\]]+)(?: = ([\w.-]+))?", body)
        # A union's tag takes the slot before it.
        slots = np.cumsum([2 if kind == "OpParameter" else 1 for _, kind, _ in fields]) - 1
        tables[name] = {field[0]: (int(slot), *field[1:]) for field, slot in zip(fields, slots, strict=True)}
    return enums, tables


ENUMS, TABLES = _read_schema()


class Table:
    """Enums read as their members' names, vectors as lists, and whatever is absent and has no default as None."""

    def __init__(self, kind, data, position):
        self._kind, self._data, self._position = kind, data, position

    def __getattr__(self, name):
        slot, kind, default = TABLES[self._kind][name]
        position = self._locate(slot)
        if position is not None:
            if kind == "OpParameter":
                kind = ENUMS[kind][1][self._scalar("ubyte", self._locate(slot - 1))]
            return self._value(kind, position)
        if kind in SCALARS:
            return default == "true" if kind == "bool" else float(default or 0)
        return (default or ENUMS[kind][1][0]) if kind in ENUMS else None

    def _scalar(self, kind, position):
        return np.frombuffer(self._data, SCALARS[kind], 1, position).item()

    def _locate(self, slot):
        vtable = self._position - self._scalar("int", self._position)
        entry = 4 + 2 * slot
        offset = entry < self._scalar("ushort", vtable) and self._scalar("ushort", vtable + entry)
        return self._position + offset if offset else None

    def _value(self, kind, position):
        if kind in SCALARS:
            return self._scalar(kind, position)
        if kind in ENUMS:
            width, members = ENUMS[kind]
            return members[self._scalar(width, position)]
        start = position + self._scalar("uint", position)
        if kind in TABLES:
            return Table(kind, self._data, start)
        length = self._scalar("uint", start)
        if kind == "string":
            return self._data[start + 4 : start + 4 + length].decode()
        element = kind.strip("[]")
        if element in SCALARS:
            return np.frombuffer(self._data, SCALARS[element], length, start + 4).tolist()
        return [self._value(element, start + 4 + 4 * index) for index in range(length)]


def read_net(path):
    data = Path(path).read_bytes()
    return Table("Net", data, int.from_bytes(data[:4], "little"))
