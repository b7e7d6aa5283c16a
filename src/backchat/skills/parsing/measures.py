"""Kitchen and everyday units, with their defined sizes. Cups, spoons, pints and gallons are the US ones."""

from dataclasses import dataclass
from enum import Enum
from fractions import Fraction


class Dimension(Enum):
    LENGTH = "length"  # in meters
    WEIGHT = "weight"  # in grams
    VOLUME = "volume"  # in milliliters
    AREA = "area"  # in square meters
    TIME = "time"  # in seconds
    SPEED = "speed"  # in meters an hour
    TEMPERATURE = "temperature"  # in kelvins
    ENERGY = "energy"  # in joules
    POWER = "power"  # in watts
    PRESSURE = "pressure"  # in pascals
    DATA = "data"  # in bytes


@dataclass(frozen=True)
class Measure:
    singular: str
    plural: str
    dimension: Dimension
    size: Fraction
    spellings: str  # a pattern
    zero: Fraction = Fraction(0)  # where its scale starts, in the base unit


_INCH, _POUND, _GALLON = Fraction("0.0254"), Fraction("453.59237"), Fraction("3785.411784")
_FOOT, _MILE, _IMPERIAL_GALLON = 12 * _INCH, 63360 * _INCH, Fraction("4546.09")
_METER, _LITER, _GRAM = "met(?:er|re)s?", "lit(?:er|re)s?", "gram(?:me)?s?"
_IMPERIAL, _SQUARE, _PER = "(?:imperial|uk|british|english)", "(?:square|sq)", "(?:per|an|a|/)"
_DAY = 86400

# Each row is "singular/plural", its size, and any other spellings.
_ROWS: dict[Dimension, list[tuple[str, Fraction | int | str, str]]] = {
    Dimension.SPEED: [
        ("mile per hour/miles per hour", _MILE, f"mph|miles? {_PER} hour"),
        (
            "kilometer per hour/kilometers per hour",
            1000,
            f"km?ph|kmh|(?:kilo{_METER}|kms?) {_PER} (?:hour|h)",
        ),
        ("meter per second/meters per second", 3600, f"mps|{_METER} {_PER} second"),
        ("foot per second/feet per second", 3600 * _FOOT, ""),
        ("knot", 1852, ""),
    ],
    Dimension.AREA: [
        ("square meter", 1, f"{_SQUARE} (?:{_METER}|m)|(?:{_METER}|m) squared"),
        ("square centimeter", "0.0001", f"{_SQUARE} (?:centi{_METER}|cm)"),
        ("square kilometer", 10**6, f"{_SQUARE} (?:kilo{_METER}|km)"),
        ("square inch/square inches", _INCH**2, ""),
        ("square foot/square feet", _FOOT**2, "sq (?:ft|feet)|sqft"),
        ("square yard", 9 * _FOOT**2, ""),
        ("square mile", _MILE**2, ""),
        ("acre", 43560 * _FOOT**2, ""),
        ("hectare", 10**4, ""),
    ],
    Dimension.VOLUME: [
        ("cubic meter", 10**6, f"cubic {_METER}"),
        ("cubic foot/cubic feet", 10**6 * _FOOT**3, ""),
        ("cubic inch/cubic inches", 10**6 * _INCH**3, ""),
        ("imperial gallon", _IMPERIAL_GALLON, f"{_IMPERIAL} gallons?"),
        ("imperial quart", _IMPERIAL_GALLON / 4, f"{_IMPERIAL} quarts?"),
        ("imperial pint", _IMPERIAL_GALLON / 8, f"{_IMPERIAL} pints?"),
        ("imperial fluid ounce", _IMPERIAL_GALLON / 160, f"{_IMPERIAL} fluid ounces?"),
        ("metric cup", 250, ""),
        ("US gallon", _GALLON, "(?:us )?gal(?:lon)?s?"),
        ("US quart", _GALLON / 4, "(?:us )?(?:quarts?|quartz|qts?)"),
        ("US pint", _GALLON / 8, "(?:us )?pints?"),
        ("cup", _GALLON / 16, "us cups?"),
        ("fluid ounce", _GALLON / 128, "(?:us )?(?:fl|fluid|liquid) (?:oz|ounces?)"),
        ("tablespoon", _GALLON / 256, "tbsps?|tbs|table ?sp+o+ns?"),
        ("teaspoon", _GALLON / 768, "tsps?|tea ?sp+o+ns?"),
        ("stick", _GALLON / 32, ""),
        ("milliliter", 1, f"mill?i ?{_LITER}|mls?|mill?s|cc|cubic centi{_METER}"),
        ("centiliter", 10, f"centi{_LITER}|cl"),
        ("deciliter", 100, f"deci{_LITER}|dl"),
        ("liter", 1000, f"{_LITER}|leaders?|l"),
    ],
    Dimension.LENGTH: [
        ("nautical mile", 1852, ""),
        ("light year", 9460730472580800, ""),
        ("millimeter", "0.001", f"mill?i ?{_METER}|mm"),
        ("centimeter", "0.01", f"centi ?{_METER}|cms?"),
        ("kilometer", 1000, f"kilo ?{_METER}|kms?|(?<=\\d )k"),
        ("meter", 1, f"{_METER}|m"),
        ("inch/inches", _INCH, r"(?<=\d )in(?= (?:to|in|into|is) )"),
        ("foot/feet", _FOOT, "ft"),
        ("yard", 3 * _FOOT, "yds?"),
        ("mile", _MILE, "mi"),
    ],
    Dimension.WEIGHT: [
        ("microgram", "0.000001", "mcg"),
        ("milligram", "0.001", f"mill?i ?{_GRAM}|mg"),
        ("kilogram", 1000, f"kilo ?{_GRAM}|kilos?(?! ?(?:cal|joule|watt|byte|pascal))|kgs?"),
        ("gram", 1, f"{_GRAM}|g"),
        ("ounce", _POUND / 16, "oz"),
        ("pound", _POUND, "lbs?"),
        ("stone/stone", 14 * _POUND, "stones"),
        ("metric ton", 10**6, "tonnes?|metric tonnes?"),
        ("US ton", 2000 * _POUND, "(?:us |short )?tons?"),
    ],
    Dimension.TIME: [
        ("millisecond", "0.001", "ms"),
        ("second", 1, "secs?"),
        ("minute", 60, "mins?"),
        ("hour", 3600, "hrs?"),
        ("day", _DAY, ""),
        ("week", 7 * _DAY, ""),
        ("fortnight", 14 * _DAY, ""),
        ("month", Fraction(365 * _DAY, 12), ""),
        ("year", 365 * _DAY, ""),
        ("decade", 3650 * _DAY, ""),
        ("century/centuries", 36500 * _DAY, ""),
    ],
    Dimension.ENERGY: [
        ("kilowatt hour", 3600000, "kwh"),
        ("kilojoule", 1000, "kj"),
        ("joule", 1, ""),
        ("food calorie", 4184, "(?:kilo)?calories?|kcals?"),
    ],
    Dimension.POWER: [
        ("watt", 1, ""),
        ("kilowatt", 1000, "kw"),
        ("horsepower/horsepower", "745.69987158227022", "hp"),
    ],
    Dimension.PRESSURE: [
        ("psi/psi", "6894.757293168", ""),
        ("bar/bar", 10**5, "bars"),
        ("kilopascal", 1000, "kpa"),
        ("atmosphere", 101325, ""),
    ],
    Dimension.DATA: [
        ("bit", "0.125", ""),
        ("byte", 1, ""),
        ("kilobyte", 10**3, "kb"),
        ("megabyte", 10**6, "mb|megs"),
        ("gigabyte", 10**9, "gb|gigs?"),
        ("terabyte", 10**12, "tb"),
    ],
}


def _measure(dimension: Dimension, name: str, size: Fraction | int | str, others: str) -> Measure:
    singular, _, plural = name.partition("/")
    plural = plural or f"{singular}s"
    spellings = "|".join(filter(None, (others, plural.lower(), singular.lower())))
    return Measure(singular, plural, dimension, Fraction(size), spellings)


def _temperature(scale: str, size: Fraction, zero: str, spellings: str) -> Measure:
    names = f"degree {scale}", f"degrees {scale}"
    return Measure(*names, Dimension.TEMPERATURE, size, f"(?:degrees? )?(?:{spellings})", Fraction(zero))


CELSIUS = _temperature("Celsius", Fraction(1), "273.15", "cel[sc]ius|centigrade|c")
FAHRENHEIT = _temperature("Fahrenheit", Fraction(5, 9), "45967/180", "fah?renh?eit|f")
# "Degrees" alone is whichever of the two the other unit is not.
DEGREES = Measure("degree", "degrees", Dimension.TEMPERATURE, Fraction(1), "degrees?")
# A name that begins with another, such as "miles per hour", comes before it.
MEASURES = [
    *(_measure(dimension, *row) for dimension, rows in _ROWS.items() for row in rows),
    CELSIUS,
    FAHRENHEIT,
    Measure("kelvin", "kelvins", Dimension.TEMPERATURE, Fraction(1), "(?:degrees? )?kelvins?"),
    DEGREES,
]
MEASURE_NAMED = {measure.singular: measure for measure in MEASURES}
# The pairs that are said together, as in "5 foot 10".
SMALLER_UNITS = {
    "foot": "inch", "stone": "pound", "pound": "ounce", "hour": "minute", "minute": "second",
    "meter": "centimeter",
}  # fmt: skip

# What a US cup of each weighs, in grams, as baking tables round it. The longer of two names comes first.
GRAMS_PER_CUP: dict[str, int | Fraction] = {
    "brown sugar": 213, "powdered sugar": 120, "icing sugar": 120, "sugar": 200, "almond flour": 96,
    "flour": 125, "peanut butter": 258, "butter": 227, "water": Fraction("236.588"), "milk": 244,
    "cream": 238, "yogurt": 245, "oil": 218, "honey": 340, "maple syrup": 315, "rice": 185, "oats": 90,
    "cocoa": 85, "salt": 288, "chocolate chips": 170,
}  # fmt: skip
LIQUIDS = frozenset({"water", "milk", "cream", "oil", "maple syrup"})
