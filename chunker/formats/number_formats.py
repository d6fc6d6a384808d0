"""A spreadsheet cell's value as its format shows it: 0.15 is 15%, and 900 is €900.00."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_PARTS = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(.)', re.DOTALL)
"""Quoted text, an escaped character, a currency, a colour or condition, padding, or a code."""

_DIGITS = re.compile(r"[0#?][0#?,]*(?:\.([0#?]*))?(,*)")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: object, number_format: str) -> str:
    """Dates are in ISO's order, or with the month's name, since 03/04 means two things."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime | date | time):
        return _moment(value, number_format.lower())
    if isinstance(value, timedelta):
        return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    return _number(value, number_format) if isinstance(value, int | float) else str(value)


def _moment(value: datetime | date | time, number_format: str) -> str:
    clock = "%H:%M:%S" if "ss" in number_format else "%H:%M"
    if isinstance(value, time):
        return value.strftime(clock)
    day = f"{value.day} " * ("d" in number_format)
    text = f"{day}{value:%B %Y}" if "mmm" in number_format else f"{value:%Y-%m-%d}"
    return f"{text} {value:{clock}}" if "h" in number_format else text


def _number(value: float, number_format: str) -> str:
    sections = number_format.split(";")
    has_own_sign = value < 0 and len(sections) > 1
    parts = _PARTS.findall(sections[1] if has_own_sign else sections[0])
    # One character for each part, so that what is quoted is never taken for a code.
    codes = "".join(part[3] or " " for part in parts)
    if not (digits := _DIGITS.search(codes)) or re.search(r"[0#?]", codes[digits.end() :]):
        return f"{value:.15g}"  # General, or a fraction, an exponent or a telephone number.
    places = len(digits[1] or "")
    thousands = len(digits[0]) - len(digits[0].rstrip(","))
    scaled = Decimal(repr(abs(value))).scaleb(2 * codes.count("%") - 3 * thousands)
    rounded = _ROUNDING.quantize(scaled, Decimal(1).scaleb(-places))
    text = f"{rounded:,f}" if "," in digits[0].rstrip(",") else f"{rounded:f}"
    whole, _, fraction = text.partition(".")
    fraction = fraction.rstrip("0").ljust((digits[1] or "").count("0"), "0")
    text = whole.zfill(digits[0].partition(".")[0].count("0")) + f".{fraction}" * bool(fraction)
    before, after = (
        "".join(map("".join, p)) for p in (parts[: digits.start()], parts[digits.end() :])
    )
    is_signed = has_own_sign and bool({"-", "("} & set(before + after))
    return f"{'-' * (value < 0 and not is_signed)}{before}{text}{after}".strip()
