"""A list item's number, as it is shown."""

_NUMERALS = "m cm d cd c xc l xl x ix v iv i".split()
_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
_LARGEST = 4000


def written(number: int, style: str) -> str:
    """`style` is how the first item is written: 1, a, A, i or I."""
    if style not in ("a", "A", "i", "I") or not 0 < number < _LARGEST:
        return str(number)
    text = ""
    if style.lower() == "a":
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    else:
        for numeral, value in zip(_NUMERALS, _VALUES, strict=True):
            count, number = divmod(number, value)
            text += numeral * count
    return text.upper() if style.isupper() else text
