"""ELAN and Praat files, as those programs save them."""

from itertools import count
from xml.sax.saxutils import escape, quoteattr

_TYPES = ("", "Symbolic_Association", "Symbolic_Subdivision", "Time_Subdivision")


def elan(tiers, media='RELATIVE_MEDIA_URL="./talk.wav"'):
    """Each tier is a dict of its XML attributes, with `type` and `texts`.

    A text is (start, end, text) in seconds, or (the index of its parent's annotation, text).
    """
    slots, body, numbers, ids = [], [], count(1), {}
    for tier in map(dict, tiers):
        texts, kind, own = tier.pop("texts"), tier.pop("type", ""), ids.setdefault(tier["TIER_ID"], [])
        attributes = " ".join(f"{key}={quoteattr(value)}" for key, value in tier.items())
        body.append(f'<TIER LINGUISTIC_TYPE_REF="t{kind}" {attributes}>')
        for *place, text in texts:
            own.append(f"a{next(numbers)}")
            if len(place) == 2:
                slots += place
                tag, link = "ALIGNABLE", f'TIME_SLOT_REF1="ts{len(slots) - 1}" TIME_SLOT_REF2="ts{len(slots)}"'
            else:
                tag, link = "REF", f'ANNOTATION_REF="{ids[tier["PARENT_REF"]][place[0]]}"'
            body.append(
                f'<ANNOTATION><{tag}_ANNOTATION ANNOTATION_ID="{own[-1]}" {link}>'
                f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE></{tag}_ANNOTATION></ANNOTATION>"
            )
        body.append("</TIER>")
    values = ("" if time is None else f'TIME_VALUE="{round(time * 1000)}"' for time in slots)
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{number}" {value}/>' for number, value in enumerate(values, 1))
    types = "".join(f'<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="t{kind}" CONSTRAINTS="{kind}"/>' for kind in _TYPES)
    return (
        f'<ANNOTATION_DOCUMENT VERSION="3.0"><HEADER><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" {media}/></HEADER>'
        f"<TIME_ORDER>{order}</TIME_ORDER>{''.join(body)}{types}</ANNOTATION_DOCUMENT>"
    )


def textgrid(tiers, short=False):
    """tiers maps names to lists of (start, end, text), or of (time, text) for a tier of points."""

    def value(key, content):
        written = '"{}"'.format(content.replace('"', '""')) if isinstance(content, str) else repr(content)
        return written if short else f"{key} = {written} "

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", value("xmin", 0), value("xmax", 99)]
    lines += ["<exists>" if short else "tiers? <exists>", value("size", len(tiers)), *["item []:"] * (not short)]
    for number, (name, texts) in enumerate(tiers.items(), 1):
        kind, keys = ("IntervalTier", ("xmin", "xmax", "text")) if texts[0][2:] else ("TextTier", ("number", "mark"))
        lines += [f"item [{number}]:"] * (not short)
        lines += map(value, ("class", "name", "xmin", "xmax", "intervals: size"), (kind, name, 0, 99, len(texts)))
        for place, each in enumerate(texts, 1):
            lines += [*[f"intervals [{place}]:"] * (not short), *map(value, keys, each)]
    return "\n".join(lines)
