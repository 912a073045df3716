"""Read one number: `1,792`, `3x3x64`, `0,693`, `about 0.69 nats`, `tensor(-0.14)`."""

import re
from typing import NamedTuple

from grader.answers.notation import cleaning, tree
from grader.answers.notation.cursor import Fork, literal
from grader.answers.notation.limits import Unreadable, quoted
from grader.answers.notation.reader import Formula, Readings, read_span
from grader.answers.notation.symbols import NO_SYMBOLS
from grader.answers.notation.vocabulary import BIG_OPERATORS, FUNCTIONS, GREEK

LITERAL = r"[-+]?(?:\d{1,18}(?:\.\d{0,18})?|\.\d{1,18})(?:[eE][-+]?\d\d?)?"
_LITERAL = re.compile(LITERAL, re.ASCII)
_LIBRARY = r"(?:(?:np|numpy|torch|jnp|tf)\.)?"
_PRINTOUT = re.compile(
    rf"(?:Parameter containing:\s*)?\b{_LIBRARY}(?:(?:Float|Long|as_)?[tT]ensor|(?:as)?array|[mM]atrix|Size"
    r"|float(?:16|32|64)|int(?:32|64))(?=\s*\()"
)
_PRINT_OPTIONS = re.compile(
    r",\s{0,80}(?:grad_fn=<\w+>|dtype=[\w.]+|device='[\w:]+'|requires_grad=(?:True|False))(?=\s*[,)])"
)
_TIMES = re.compile(r"(?<=[\d)\]}²³])( {0,3})[xX](?= {0,3}[-\d(\[.\\])")
_MORE_DIGITS = re.compile(r"(?<=\.\d)(\d{0,40})(?:\.\.\.|…|\\l?dots)$")
_SEPARATOR = r"(?:\{,\}|\\[, ;]|,\\!|[ '’~])"
_SPACED_THOUSANDS = re.compile(
    rf"(?<![\d.,^_}}a-z])[1-9]\d{{0,2}}(?:{_SEPARATOR}\d{{3}})+(?![\d,])", re.ASCII
)
_COMMA_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)", re.ASCII)
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d+)(,|\{,\})(\d+)(?![\d.]|,\d)", re.ASCII)
_TAKES_TWO = re.compile(r"(?:max|min|comb|binom|binomial|choose|pow|log|mod|C)\s*\([^()]*,", re.IGNORECASE)
_TEXT_COMMAND = re.compile(r"\\(?:text|mathrm|textrm|textbf)\s*\{([A-Za-z .-]{1,60})\}")
_LEADING = re.compile(
    r"(?:(?:the|answer|final|result|total|value|shape|size|output|number|of|it|it's|is|are|there|we|i|get"
    r"|has|have|a(?= total| max)|so|thus|about|around|approx\.?|approximately|roughly|exactly|equals"
    r"|at most|up to|maximum(?= of))\s+|(?:~|\\sim\b)\s*)+",
    re.IGNORECASE,
)
_COUNTED = "(?:block|layer|step|iteration)"
_PLACE = re.compile(rf"{_COUNTED} (\d+)|(\d+)(?:st|nd|rd|th)(?: {_COUNTED})?", re.ASCII | re.IGNORECASE)
_TRAILING = re.compile(r"(?:(?:\s|\\[ ,;]|~)+[A-Za-z][A-Za-z-]+)+$")
_ASIDE = re.compile(
    r"\s\((?:[A-Za-z][A-Za-z-]++[ ,]*+)+\)$|\s\(?(?:to )?\d ?(?:d\.?p|s\.?f|decimals?(?: places?)?)\.?\)?$"
)
# Words that change a number, and so cannot be passed over as a unit.
_MEANINGFUL = frozenset(
    {"hundred", "thousand", "million", "billion", "dozen", "mil", "mio", "bn", "percent", "cent", "half"}
    | {
        "squared",
        "cubed",
        "times",
        "plus",
        "minus",
        "over",
        "divided",
        "doubled",
        "halved",
        "twice",
        "negative",
    }
    | {
        "negated",
        "transposed",
        "transpose",
        "reversed",
        "reverse",
        "flipped",
        "backwards",
        "inverse",
        "inverted",
    }
    | {"reciprocal", "root", "tripled", "multiplied", "swapped", "rotated", "except"}
    | {"not", "no", "more", "less", "fewer", "least", "maybe", "wrong", "inf", "infinity", "nan", "thirds"}
    | {
        "hundreds",
        "thousands",
        "millions",
        "billions",
        "tenths",
        "hundredths",
        "quarters",
        "halves",
        "degrees",
    }
)
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COMMA_ADVICE = "this comma could mark thousands or decimals; leave it out, or use a decimal point"


class Quantity(NamedTuple):
    """How commas in a number are taken."""

    thousands: bool
    decimal_comma: bool


COUNT = Quantity(thousands=True, decimal_comma=False)
MEASURE = Quantity(thousands=True, decimal_comma=True)
ENTRY = Quantity(thousands=False, decimal_comma=False)


def without_printout(text: str) -> tuple[str, bool]:
    """The text with `tensor`, `np.array`, `dtype=...` and the like blanked, and whether it had any."""
    if "(" not in text:
        return text, False
    bare, count = _PRINTOUT.subn(cleaning.blanked, text)
    return (_PRINT_OPTIONS.sub(cleaning.blanked, bare), True) if count else (text, False)


def plain_literal(text: str) -> Readings | None:
    return signed_literal(text) if _LITERAL.fullmatch(text) else None


def signed_literal(text: str) -> Readings:
    """For text that is known to match LITERAL."""
    size = tree.Node("num", literal(text.lstrip("+-"), 0))
    return Readings(Formula(tree.neg(size) if text[0] == "-" else size))


def without_words(text: str, start: int, end: int) -> tuple[str, int, int]:
    """The span without `the answer is` before it and a unit after it."""
    text = _TEXT_COMMAND.sub(lambda found: found[1].center(len(found[0])), text)
    start, end = cleaning.trimmed(text, start, end)
    start = cleaning.after_lead_in(text, start, end)
    if leading := _LEADING.match(text, start, end):
        start = leading.end()
    if place := _PLACE.fullmatch(text, start, end):
        return text, *place.span(place.lastindex or 0)
    tail = max(start, end - 80)
    for pattern in (_ASIDE, _TRAILING):
        if found := pattern.search(text, tail, end):
            words = list(re.finditer(r"[A-Za-z]+", found[0]))
            if meaningful := next((word for word in words if _changes_the_number(word[0])), None):
                cause = f"write the answer in full, without {quoted(meaningful[0])}"
                raise Unreadable(cause, found.start() + meaningful.start())
            if words[0][0].lower() in _NUMBER_WORDS or (len(words) == 1 and _is_maths(words[0][0])):
                continue
            kept = words[0].end() if words[0][0] == "pi" else 0
            end = found.start() + kept
    return (text, *cleaning.trimmed(text, start, end))


def _changes_the_number(word: str) -> bool:
    return word.lower() in _MEANINGFUL and word != "BN"  # batch norm, and not billions


def _is_maths(word: str) -> bool:
    return word.lower() in FUNCTIONS or word in GREEK or word in BIG_OPERATORS or word in ("by", "and")


def read_number(typed: str, quantity: Quantity) -> Readings:
    if plain := plain_literal(typed.strip()):
        return plain
    text, _ = without_printout(cleaning.clean(typed))
    text, start, end = without_words(text, *cleaning.result(text))
    if text[start:end].lower() in _NUMBER_WORDS:
        return Readings(Formula(tree.number(_NUMBER_WORDS.index(text[start:end].lower()))))
    return read_entry(text, start, end, quantity)


def read_entry(text: str, start: int, end: int, quantity: Quantity = ENTRY) -> Readings:
    """A number in part of cleaned text."""
    piece = text[start:end]
    if plain := plain_literal(piece):
        return plain
    if unfinished := re.search(r"\d[\d.][eE]$|\.\d[eE]$", piece):
        raise Unreadable("the exponent is missing", start + unfinished.end() - 1)
    piece = _MORE_DIGITS.sub(r"\1", _TIMES.sub(r"\1*", piece))
    percent = re.search(r"(?<=[\d.]) ?\\?%$", piece)
    if percent:
        piece = piece[: percent.start()]
    spellings = _spellings(piece, quantity)
    first, *rest = (_read_piece(spelling, start, bool(percent)) for spelling in spellings)
    comma = Fork(start + piece.find(","), _COMMA_ADVICE, "even")
    return Readings(first.first, (*first.others, *((other.first, comma) for other in rest)))


def _spellings(piece: str, quantity: Quantity) -> list[str]:
    """The piece with its separators made plain: twice, if a comma has two meanings."""
    if not quantity.thousands:
        return [piece]
    grouped = _SPACED_THOUSANDS.sub(_joined, piece)
    if "," not in piece or _TAKES_TWO.search(piece):
        return [grouped]
    grouped = _COMMA_THOUSANDS.sub(_joined, grouped)
    if not quantity.decimal_comma:
        return [grouped]
    decimal = _DECIMAL_COMMA.sub(lambda found: f"{found[1]}.{found[3]}".ljust(len(found[0])), piece)
    if "," in grouped:
        return [decimal]
    return [grouped] if "," in decimal else [decimal, grouped]


def _joined(found: re.Match[str]) -> str:
    return re.sub(r"\D", "_", found[0])


def _read_piece(piece: str, start: int, percent: bool) -> Readings:
    """Read a rewritten piece at its place in the answer."""
    readings = read_span(" " * start + piece, start, start + len(piece), NO_SYMBOLS)
    if not percent:
        return readings
    if readings.first.tree.op == "add":
        raise Unreadable("write a percentage as one number", start)
    return Readings(readings.first._replace(tree=tree.div(readings.first.tree, tree.number(100))))
