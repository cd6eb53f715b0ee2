"""Seeded damage to a file: the kinds that a disk or a download does, and those of a faulty exporter."""

import re
import struct

from caffe_files import varint
from specimens import members_of, packed

EDGES = [-1, -2, 0, 0, 1, 2, 3, 5, 33, 255, 65536, 2**24, 2**30, 2**31 - 1, -(2**31), 2**32, 2**62, 2**63 - 1, -(2**63)]


def _take_varint(content, at):
    value = 0
    for shift in range(0, 70, 7):
        value |= (content[at] & 127) << shift
        at += 1
        if content[at - 1] < 128:
            return value, at
    raise IndexError


def fields_of(content):
    """The tags and payloads of a protobuf message. Empty for anything else."""
    fields, at = [], 0
    try:
        while at < len(content):
            tag, at = _take_varint(content, at)
            if tag % 8 == 2:
                size, at = _take_varint(content, at)
            else:
                size = {1: 8, 5: 4}[tag % 8] if tag % 8 else _take_varint(content, at)[1] - at
            if tag < 8 or at + size > len(content):
                return []
            fields.append((tag, content[at : at + size]))
            at += size
    except (IndexError, KeyError):
        return []
    return fields


def message_of(fields):
    return b"".join(varint(tag) + (varint(len(payload)) if tag % 8 == 2 else b"") + payload for tag, payload in fields)


def _place(content, random):
    """Mostly near an end, where the formats keep their structure."""
    near = random.randrange(min(len(content), random.choice([64, 4096, 65536])))
    return random.choice([near, len(content) - 1 - near, random.randrange(len(content))])


def _truncate(content, random):
    return content[: _place(content, random)]


def _change_bytes(content, random):
    changed = bytearray(content)
    for _ in range(random.choice([1, 1, 1, 4, 16])):
        changed[_place(content, random)] ^= random.choice([1 << random.randrange(8), random.randrange(1, 256)])
    return bytes(changed)


def _replace_a_run(content, random):
    at, size = _place(content, random), random.choice([1, 4, 64, 512])
    run = random.choice([b"", bytes(size), b"\xff" * size, random.randbytes(size), content[at : at + size] * 2])
    return content[:at] + run + content[at + size :]


def _change_a_word(content, random):
    """In a FlatBuffer, the sizes, indexes and axes are the small aligned numbers."""
    for _ in range(64):
        at = _place(content, random) // 4 * 4
        if -8 <= int.from_bytes(content[at : at + 4], "little", signed=True) <= 512:
            break
    return content[:at] + struct.pack("<q", random.choice(EDGES))[:4] + content[at + 4 :]


def _change_a_token(content, random):
    tokens = []
    for _ in range(16):
        at = _place(content, random)
        tokens += list(re.compile(rb"(?<![\w.-])(-?\d+|[A-Za-z_]\w*)(?![\w.])").finditer(content, at, at + 512))
    if not tokens:
        return content
    token = random.choice(tokens)
    others = [other[0] for other in tokens if other[0][:1].isupper() == token[0][:1].isupper()]
    new = b"%d" % random.choice(EDGES) if token[0].lstrip(b"-").isdigit() else random.choice(others)
    return content[: token.start()] + new + content[token.end() :]


def _change_a_field(fields, random, is_outermost=True):
    tries = [random.randrange(len(fields)) for _ in range(8 if is_outermost else 2)]
    index = max(tries, key=lambda each: min(len(fields[each][1]), 64))
    tag, payload = fields[index]
    inner = fields_of(payload) if tag % 8 == 2 else []
    if not is_outermost and random.random() < 0.1:
        fields[index : index + 1] = [fields[index]] * random.choice([0, 2])
    elif tag % 8 == 0:
        fields[index] = (tag, varint(random.choice(EDGES) % 2**64))
    elif inner:
        fields[index] = (tag, _change_a_field(inner, random, False))
    elif payload.isascii() and payload.decode().isprintable():
        fields[index] = (tag, random.choice([other for kind, other in fields if kind % 8 == tag % 8]))
    else:
        fields[index] = (tag, _change_a_word(payload, random)[: len(payload)])
    return message_of(fields)


def _damaged(content, random):
    if content.startswith(b"PK\3\4") and random.random() < 0.8:
        return packed(damaged(members_of(content), random))
    if random.random() < 0.35:
        return random.choice([_truncate, _change_bytes, _change_bytes, _replace_a_run])(content, random)
    if re.fullmatch(rb"[\s!-~]*", content[:256]):
        return _change_a_token(content, random)
    fields = fields_of(content)
    return _change_a_field(fields, random) if fields else _change_a_word(content, random)


def damaged(files, random):
    """The same files, of which one differs. An archive's weights and debug records are left alone."""
    names = [name for name in files if files[name] and not re.search(r"/\d+$|debug_pkl|version$|byteorder|_id$", name)]
    while True:
        name = random.choice(names)
        if (content := _damaged(files[name], random)) != files[name]:
            return files | {name: content}
