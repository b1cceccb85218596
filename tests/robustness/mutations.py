"""Damage that keeps enough of an input's form to get past the first check on it."""

import io
import json
import re
import zipfile

_TOKEN = re.compile(rb"[A-Za-z_][\w.]*|\d[\d.]*|.", re.DOTALL)
_NUMBERS = [b"0", b"1", b"2", b"-1", b"0.5", b"99", b"1e9", b"1e-300", b"1e308", b"9999999999"]
_JUNK = [None, -1, 0, 1, 3, 0.5, 10**30, 1e400, "", "\0", "nuts", [], {}, [[1]], ["a"], True]


def of_bytes(content, rng):
    """A flipped bit, a lost or repeated stretch, or a lost end."""
    start = rng.randrange(len(content) + 1)
    end = min(start + rng.choice([1, 2, 8, 40]), len(content))
    flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in content[start : start + 1])
    return content[:start] + rng.choice(
        [flipped + content[start + 1 :], content[end:], content[start:end] + content[start:], b""]
    )


def of_text(content, rng, words=()):
    """One token replaced by another of its kind, or moved, or one of `words` put in."""
    tokens = _TOKEN.findall(content) or [b""]
    words = [*words] or tokens
    place = rng.choice([i for i, each in enumerate(tokens) if each != b" "] or [0])
    kind = rng.random()
    if kind < 0.15:
        tokens.insert(place, rng.choice(rng.choice([words, tokens])))
    elif kind < 0.25:
        del tokens[place : place + rng.choice([1, 2, 5])]
    elif tokens[place][:1].isdigit() and kind < 0.7:
        tokens[place] = rng.choice(_NUMBERS)
    else:
        is_word = tokens[place][:1].isalnum()
        alike = [each for each in rng.choice([words, tokens]) if each[:1].isalnum() == is_word]
        tokens[place] = rng.choice(alike or words)
    return b"".join(tokens)


def of_json(content, rng):
    """One value replaced by junk or by another value, or removed."""
    try:
        document = json.loads(content)
        every = list(places(document))
        (container, key), (other, other_key) = rng.choice(every), rng.choice(every)
        if rng.random() < 0.2:
            del container[key]
        else:
            container[key] = rng.choice([rng.choice(_JUNK), other[other_key]])
        return json.dumps(document).encode()
    except (ValueError, IndexError, RecursionError):
        return of_text(content, rng)


def of_zip(content, rng, damage):
    """An archive with right checksums, one of whose members has been through `damage`."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        first = next(iter(members))
    except Exception:  # It is damaged already.
        return of_bytes(content, rng)
    name = rng.choice([first, rng.choice(list(members))])
    members[name] = damage(name, members[name])
    return zipped(members)


def zipped(members):
    """A zip file of these contents, by name."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def places(value):
    """Every (container, key) within some JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            if key != "results":
                yield value, key
                yield from places(value[key])
