"""The names of units and currencies, as "singular/plural" where an "s" does not make the plural."""

_UNITS = {
    "%": "percent/percent", "°": "degree", "°C": "degree Celsius/degrees Celsius",
    "°F": "degree Fahrenheit/degrees Fahrenheit", "¢": "cent",
    "nm": "nanometer", "μm": "micrometer", "mm": "millimeter", "cm": "centimeter", "m": "meter",
    "km": "kilometer", "in.": "inch/inches", "ft": "foot/feet", "yd": "yard", "mi": "mile",
    "sq ft": "square foot/square feet", "sq mi": "square mile", "sq km": "square kilometer",
    "sq m": "square meter", "μg": "microgram", "mcg": "microgram", "mg": "milligram", "g": "gram",
    "kg": "kilogram", "oz": "ounce", "fl oz": "fluid ounce", "lb": "pound", "lbs": "pound",
    "ml": "milliliter", "mL": "milliliter", "dL": "deciliter", "l": "liter", "L": "liter",
    "tsp": "teaspoon", "tbsp": "tablespoon", "Tbsp": "tablespoon", "qt": "quart", "gal": "gallon",
    "ns": "nanosecond", "μs": "microsecond", "ms": "millisecond", "s": "second", "sec": "second",
    "secs": "second", "min": "minute", "mins": "minute", "h": "hour", "hr": "hour", "hrs": "hour",
    "yr": "year", "yrs": "year", "mph": "mile per hour/miles per hour",
    "kph": "kilometer per hour/kilometers per hour", "mpg": "mile per gallon/miles per gallon",
    "rpm": "revolution per minute/revolutions per minute", "bpm": "beat per minute/beats per minute",
    "fps": "frame per second/frames per second", "ppm": "part per million/parts per million",
    "Hz": "hertz/hertz", "kHz": "kilohertz/kilohertz", "MHz": "megahertz/megahertz",
    "GHz": "gigahertz/gigahertz", "dB": "decibel", "W": "watt", "kW": "kilowatt", "MW": "megawatt",
    "GW": "gigawatt", "kWh": "kilowatt hour", "V": "volt", "mA": "milliamp", "mAh": "milliamp hour",
    "cal": "calorie", "kcal": "kilocalorie", "kJ": "kilojoule", "hPa": "hectopascal", "kPa": "kilopascal",
    "mmHg": "millimeter of mercury/millimeters of mercury", "hp": "horsepower/horsepower",
    "kB": "kilobyte", "KB": "kilobyte", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte",
    "kbps": "kilobit per second/kilobits per second", "Mbps": "megabit per second/megabits per second",
    "Gbps": "gigabit per second/gigabits per second", "Wh": "watt hour", "MWh": "megawatt hour",
    "lx": "lux/lux", "ppb": "part per billion/parts per billion", "mbar": "millibar", "mV": "millivolt",
    "psi": "pound per square inch/pounds per square inch", "inHg": "inch of mercury/inches of mercury",
}  # fmt: skip

# Each currency's unit, and its hundredth.
CURRENCIES = {
    "$": ("dollar", "cent"), "US$": ("US dollar", "cent"), "A$": ("Australian dollar", "cent"),
    "C$": ("Canadian dollar", "cent"), "R$": ("real/reais", "centavo"), "€": ("euro", "cent"),
    "£": ("pound", "penny/pence"), "¥": ("yen/yen", ""), "₹": ("rupee", "paisa/paise"),
    "₩": ("won/won", ""), "₽": ("ruble", "kopek"), "₿": ("bitcoin/bitcoin", ""),
    "USD": ("US dollar", "cent"), "EUR": ("euro", "cent"), "GBP": ("pound", "penny/pence"),
}  # fmt: skip

UNITS = _UNITS.keys()


def inflect(name: str, one: bool) -> str:
    singular, _, plural = name.partition("/")
    return singular if one else plural or singular + "s"


def unit_name(unit: str, one: bool) -> str:
    return inflect(_UNITS[unit], one)
