"""Cells that are more than their text, and a spreadsheet's numbers as it shows them."""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal


class Unusable(str):
    """In a cell's place, why it has no text. That is an error only in a column that is used."""


class Shown(str):
    """A number or a time as a spreadsheet shows it. `exact` has the digits that its format hides."""

    exact: str


_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_SECTION = re.compile(rf"(?:{_LITERAL}|[^;])*")
_NUMBER_PARTS = re.compile(rf"{_LITERAL}|(general|@|\.?[0#?][0#?,.]*(?:e[-+]0+)?)|.", re.I)
_TIME_PARTS = re.compile(rf"(\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+|am/pm|\.0+)|{_LITERAL}|.", re.I)
_ROUNDING = Context(prec=600, rounding=ROUND_HALF_UP)
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_DATE_CODES = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}


def _literal(part: str) -> str:
    if part[0] == "[":  # a currency with its locale, a colour or a condition
        return part[2:-1].partition("-")[0] if part.startswith("[$") else ""
    return " " if part[0] in "_*" else part[1:-1] if part[0] == '"' else part[-1]


def _digits(value: Decimal, pattern: str) -> str:
    pattern, scientific, _ = pattern.partition("e")
    whole, _, decimals = pattern.rstrip(",").partition(".")
    if scientific:
        return f"{float(value):.{len(decimals)}E}"
    value = value.scaleb(-3 * (len(pattern) - len(pattern.rstrip(","))))
    rounded = _ROUNDING.quantize(value, Decimal(1).scaleb(-len(decimals)))
    before, _, after = f"{rounded:{',' if ',' in whole else ''}f}".partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.lstrip("0").zfill(whole.count("0")) + (f".{after}" if after else "")


def _number(value: float, code: str) -> str:
    """A format with several runs of digits, as for fractions, gives the plain value."""
    sections = [each for each in _SECTION.findall(code) if each] or ["General"]
    index = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
    parts, plain = list(_NUMBER_PARTS.finditer(sections[index])), f"{abs(value):.15g}"
    if sum(bool(part[1]) for part in parts) > 1 or re.search(r"\[[<>=]", code):
        return f"{value:.15g}"
    scaled = Decimal(plain) * 100 ** sum(part[0] == "%" for part in parts)
    texts = (
        _literal(part[0]) if not part[1] else plain if part[1][0] in "Gg@" else _digits(scaled, part[1].lower())
        for part in parts
    )
    return ("-" if value < 0 and not index else "") + "".join(texts)


def _time(days: float, code: str, epoch: datetime.datetime) -> str:
    from openpyxl.utils.datetime import from_excel

    parts, seconds = list(_TIME_PARTS.finditer(_SECTION.findall(code)[0])), round(days * 86400, 3)
    day = from_excel(max(1, int(days)), epoch)
    moment = day + datetime.timedelta(seconds=seconds % 86400)
    fields = [part[1].lower() for part in parts if part[1]]
    kinds = ["", *(field.strip("[")[0] for field in fields), ""]

    def text(place: int, field: str) -> str:
        if field[0] == "[":
            return f"{int(seconds // _SECONDS_IN[field[1]]):0{len(field) - 2}}"
        if field[0] == ".":
            return f".{moment:%f}"[: len(field)]
        if field in _DATE_CODES:
            return moment.strftime(_DATE_CODES[field])
        is_minute = kinds[place] == "h" or kinds[place + 2] == "s"
        hour = (moment.hour % 12 or 12) if "am/pm" in fields else moment.hour
        values = {"y": moment.year, "m": moment.minute if is_minute else moment.month, "d": moment.day, "h": hour}
        return f"{values.get(field[0], moment.second):0{min(2, len(field))}}"

    texts = (text(place, field) for place, field in enumerate(fields))
    return "".join(next(texts) if part[1] else _literal(part[0]) for part in parts)


def shown(value: float, code: str, epoch: datetime.datetime) -> Shown:
    """A cell's number in its format, with the marks and month names of English."""
    from openpyxl.styles.numbers import is_date_format

    is_time = is_date_format(code) and 0 <= value < 2_958_466  # the year 10000
    cell = Shown(" ".join((_time(value, code, epoch) if is_time else _number(value, code)).split()))
    if not is_time:
        cell.exact = f"{value:.15g}"
    elif re.fullmatch(r"\d+:\d\d", cell) and "s" not in code.lower() and round(value * 1440, 4).is_integer():
        cell.exact = str(cell)  # 0:02 was typed, and the spreadsheet took it for hours and minutes
    else:
        cell.exact = f"{value * 86400:.3f}"
    return cell
