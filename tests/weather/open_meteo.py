"""A stand-in for Open-Meteo, which refuses what its schema does not allow and checks its own replies.

The names, types and bounds below are those of `openapi/forecast.yml` in open-meteo/open-meteo at a533caf
(CC BY 4.0), for the variables that the stand-in can give. Its search for towns has no published schema.
"""

import json
import threading
from datetime import datetime, time, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import jsonschema

from backchat.skills.parsing.places import nearest_town

CURRENT = dict.fromkeys(
    ["temperature_2m", "relative_humidity_2m", "apparent_temperature", "precipitation", "snowfall"], "number"
) | {"weather_code": "integer", "wind_speed_10m": "number"}
HOURLY = CURRENT | {"precipitation_probability": "number", "uv_index": "number"}


def _object(properties, **more):
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _array(items):
    return {"type": "array", "items": items}


PARAMETERS = _object(
    {
        "latitude": {"type": "string"},
        "longitude": {"type": "string"},
        "timezone": {"type": "string"},
        "forecast_days": {"type": "integer", "minimum": 0, "maximum": 16},
        "current": _array({"enum": list(CURRENT)}),
        "hourly": _array({"enum": list(HOURLY)}),
    },
    required=["latitude", "longitude"],
)
REPLY = _object(
    {
        "latitude": {"type": "number"},
        "longitude": {"type": "number"},
        "utc_offset_seconds": {"type": "integer"},
        "timezone": {"type": "string"},
        "current": _object(
            {
                name: {"type": kind}
                for name, kind in (CURRENT | {"time": "string", "interval": "integer"}).items()
            }
        ),
        "hourly": _object(
            {name: _array({"type": kind}) for name, kind in (HOURLY | {"time": "string"}).items()}
        ),
    }
)
_CHECK_PARAMETERS = jsonschema.Draft202012Validator(PARAMETERS).validate
_CHECK_REPLY = jsonschema.Draft202012Validator(REPLY).validate
TOWNS = [
    {"name": "Kenwood", "admin1": "Ohio", "country": "United States", "latitude": 39.21, "longitude": -84.37},
    {
        "name": "Kenwood",
        "admin1": "California",
        "country": "United States",
        "latitude": 38.41,
        "longitude": -122.55,
    },
    {
        "name": "Ludlow",
        "admin1": "Massachusetts",
        "country": "United States",
        "latitude": 42.16,
        "longitude": -72.48,
    },
    {
        "name": "Ludlow",
        "admin1": "England",
        "country": "United Kingdom",
        "latitude": 52.37,
        "longitude": -2.71,
    },
]


def weather_at(day, hour):
    """Today is clear, tomorrow has rain from 15:00 to 18:00, and the fifth day has snow and a strong wind.

    Each day peaks at 14:00, 2 degrees below the day before. Rain is listed at the end of its hour.
    """
    is_rainy, is_snowy = day == 1 and 15 < hour <= 18, day == 4
    celsius = 16.0 - 2 * day - abs(hour - 14) / 2
    return {
        "temperature_2m": celsius,
        "apparent_temperature": celsius - 2,
        "relative_humidity_2m": 90 if is_rainy else 50,
        "weather_code": 63 if is_rainy else 73 if is_snowy and hour else 3 if day else 0,
        "wind_speed_10m": 48.3 if is_snowy else 8.0,
        "precipitation_probability": 80 if is_rainy or (is_snowy and hour) else 5,
        "precipitation": 2.0 if is_rainy else 0.0,
        "snowfall": 0.5 if is_snowy and hour else 0.0,
        "uv_index": 5.0 if day == 0 and 10 <= hour <= 15 else 1.0,
    }


class OpenMeteo(ThreadingHTTPServer):
    """`spoil` may turn a reply into another, or into (status, bytes). It answers once it `may_answer`."""

    daemon_threads = True

    def __init__(self, now):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.now, self.requests, self.spoil = now, [], lambda reply: reply
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    def forecast(self, given):
        lists = {name: given[name].split(",") for name in ("current", "hourly") if name in given}
        asked = given | lists | {"forecast_days": int(given.get("forecast_days", 7))}
        try:
            _CHECK_PARAMETERS(asked)
        except jsonschema.ValidationError as error:
            return 400, json.dumps({"error": True, "reason": error.message}).encode()
        position = float(asked["latitude"]), float(asked["longitude"])
        zone = nearest_town(*position).zone if asked.get("timezone") == "auto" else "GMT"
        now = datetime.fromtimestamp(self.now(), ZoneInfo(zone))
        hours = range(24 * asked["forecast_days"])
        midnight = datetime.combine(now.date(), time(0))
        rows = [weather_at(*divmod(hour, 24)) for hour in hours]
        reply = {
            "latitude": position[0],
            "longitude": position[1],
            "utc_offset_seconds": round(now.utcoffset().total_seconds()),
            "timezone": zone,
            "current": {"time": f"{now:%Y-%m-%dT%H:%M}", "interval": 900}
            | {name: rows[now.hour][name] for name in asked["current"]},
            "hourly": {"time": [f"{midnight + timedelta(hours=hour):%Y-%m-%dT%H:%M}" for hour in hours]}
            | {name: [row[name] for row in rows] for name in asked["hourly"]},
        }
        _CHECK_REPLY(reply)
        return reply

    def search(self, given):
        found = [town for town in TOWNS if town["name"].lower() == given["name"].lower()]
        return {"results": found} if found else {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        given = dict(parse_qsl(url.query))
        self.server.requests.append((url.path, given))
        self.server.may_answer.wait()
        reply = {"/v1/forecast": self.server.forecast, "/v1/search": self.server.search}[url.path](given)
        reply = self.server.spoil(reply)
        status, body = reply if isinstance(reply, tuple) else (200, json.dumps(reply).encode())
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
