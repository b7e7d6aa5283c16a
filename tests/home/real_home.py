"""A real Home Assistant: its demo house, with rooms, floors and a few more devices.

For a family's house of about 45 devices in its place:

    with running(folder) as hass, hass.family_house():
        ...  # `hass.url` and `hass.token` reach it
"""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from websockets.sync.client import connect

from backchat.settings.acting import Home

PYTHON = Path(sys.prefix) / "home-assistant/bin/python"
MISSING = "Home Assistant is not installed; .ci/run installs it"
START_S = 240

CONFIGURATION = """
homeassistant:
  {name: Demo, time_zone: UTC, country: US, unit_system: metric, packages: {quirks: !include quirks.yaml}}
http: {server_host: 127.0.0.1, server_port: %d}
conversation:
assist_pipeline:
demo:
quirks:
script:
  party_time: {alias: Party Time, sequence: [{event: party}]}
scene:
  - {name: Movie Night, id: movie, entities: {light.ceiling_lights: "off"}}
template:
  - sensor:
      - {name: Outdoor Humidity, unique_id: rh,
         state: "61", unit_of_measurement: "%%", device_class: humidity}
    cover:
      - {name: Terrace Curtains, unique_id: curtains, device_class: curtain, open_cover: [], close_cover: []}
      - {name: Office Shutter, unique_id: shutter, device_class: shutter, open_cover: [], close_cover: []}
    lock:
      - {name: Porte d'entrée, unique_id: porte, lock: [], unlock: []}
    switch:
      - {name: Coffee Maker, unique_id: coffee, turn_on: [], turn_off: []}
      - {name: Fountain, unique_id: fountain, availability: "{{ false }}", turn_on: [], turn_off: []}
"""
# Each floor and area under its English name and a French alias.
FLOORS = {"Ground Floor": "Rez-de-chaussée", "First Floor": "Premier étage"}
AREAS = {
    ("Kitchen", "Cuisine", "Ground Floor"): "light.kitchen_lights cover.kitchen_window switch.coffee_maker",
    ("Living Room", "Salon", "Ground Floor"): "light.ceiling_lights light.living_room_rgbww_lights "
    "fan.living_room_fan cover.living_room_window cover.terrace_curtains climate.ecobee",
    ("Bedroom", "Chambre", "First Floor"): "light.bed_light cover.bedroom_curtains",
    ("Office", "Bureau", "First Floor"): "light.office_rgbw_lights cover.office_shutter cover.office_blind",
}
ALIASES = {"weather.demo_weather_south": "New York"}
EXPOSED = "lock.front_door lock.kitchen_door weather.demo_weather_south script.party_time "
EXPOSED += "alarm_control_panel.security lock.poorly_installed_door lock.porte_d_entree"
FAMILY_ROUTINES = ("script.family_dinner_time", "script.family_good_night")
FAMILY_FLOORS = {
    "Downstairs": ("Kitchen", "Living Room", "Dining Room", "Hallway", "Garage"),
    "Upstairs": ("Bedroom", "Emma's Room", "Bathroom", "Office"),
    "": ("Garden",),
}


class RealHome:
    def __init__(self, url, token):
        self.url, self.token = url, token
        self.http = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        )

    def settings(self, area=None):
        return Home(self.url, self.token, area)

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def call(self, service, entity, **data):
        self.post(f"/api/services/{service.replace('.', '/')}", entity_id=entity, **data)

    def states(self):
        return {state["entity_id"]: state for state in self.http.get("/api/states").json()}

    def state(self, entity):
        return self.http.get(f"/api/states/{entity}").json()["state"]

    @contextmanager
    def websocket(self):
        with connect(self.url.replace("http", "ws") + "/api/websocket", proxy=None, max_size=None) as link:
            link.recv()
            link.send(json.dumps({"type": "auth", "access_token": self.token}))
            link.recv()
            yield link

    def command(self, kind, **fields):
        with self.websocket() as link:
            link.send(json.dumps({"id": 1, "type": kind, **fields}))
            answer = json.loads(link.recv())
        assert answer["success"], (kind, fields, answer)
        return answer["result"]

    def expose(self, *entities, exposed=True):
        self.command(
            "homeassistant/expose_entity",
            assistants=["conversation"],
            entity_ids=entities,
            should_expose=exposed,
        )

    def add_integration(self, name, **answers):
        flow = self.post("/api/config/config_entries/flow", handler=name)
        return self.post(f"/api/config/config_entries/flow/{flow['flow_id']}", **answers)

    def place(self, entity, area_id):
        if device := self.command("config/entity_registry/get", entity_id=entity)["device_id"]:
            self.command("config/device_registry/update", device_id=device, area_id=area_id)
        else:
            self.command("config/entity_registry/update", entity_id=entity, area_id=area_id)

    def quirks(self):
        return [entity for entity in self.states() if ".q_" in entity]

    @contextmanager
    def family_house(self):
        """Exposes the devices of `quirks/family.py` and two routines, and for that time nothing else."""
        exposure = self.command("homeassistant/expose_entity/list")["exposed_entities"]
        demo = [entity for entity, assistants in exposure.items() if assistants.get("conversation")]
        demo_areas = self.command("config/area_registry/list")
        if "light.family_desk_lamp" not in self.states():
            self.post("/api/services/quirks/move_family_in")
        rooms = {
            id: state["attributes"].get("room") for id, state in self.states().items() if ".family_" in id
        }
        with ExitStack() as undo:
            areas = self._family_areas({area["name"]: area for area in demo_areas}, undo)
            for entity, room in rooms.items():
                self.command("config/entity_registry/update", entity_id=entity, area_id=areas.get(room))
            hidden = [entity for entity in demo if not entity.startswith(("todo.", "weather."))]
            self.expose(*hidden, exposed=False)
            undo.callback(self.expose, *hidden)
            self.expose(*rooms, *FAMILY_ROUTINES)
            undo.callback(self.expose, *rooms, *FAMILY_ROUTINES, exposed=False)
            yield

    def _family_areas(self, existing, undo):
        """Each area's id under its name."""
        ids = {}
        for floor, names in FAMILY_FLOORS.items():
            floor_id = self.command("config/floor_registry/create", name=floor)["floor_id"] if floor else None
            if floor:
                undo.callback(self.command, "config/floor_registry/delete", floor_id=floor_id)
            for name in names:
                area = existing.get(name) or self.command("config/area_registry/create", name=name)
                ids[name] = area["area_id"]
                self.command("config/area_registry/update", area_id=ids[name], floor_id=floor_id)
                if name in existing:
                    restored = {"area_id": ids[name], "floor_id": area["floor_id"]}
                    undo.callback(self.command, "config/area_registry/update", **restored)
                else:
                    undo.callback(self.command, "config/area_registry/delete", area_id=ids[name])
        return ids

    def furnish(self):
        self.command("http/config/promote")  # or it would drop its address after five minutes
        floors = {
            name: self.command("config/floor_registry/create", name=name, aliases=[alias])["floor_id"]
            for name, alias in FLOORS.items()
        }
        for area in self.command("config/area_registry/list"):
            self.command("config/area_registry/delete", area_id=area["area_id"])
        for (name, alias, floor), entities in AREAS.items():
            area = self.command(
                "config/area_registry/create", name=name, aliases=[alias], floor_id=floors[floor]
            )
            for entity in entities.split():
                self.place(entity, area["area_id"])
        for entity, alias in ALIASES.items():
            self.command("config/entity_registry/update", entity_id=entity, aliases=[None, alias])
        self.expose(*EXPOSED.split())
        # Only the tests that ask for them see them.
        self.expose(*self.quirks(), *FAMILY_ROUTINES, exposed=False)
        self.add_integration("shopping_list")


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@contextmanager
def running(folder):
    """Home Assistant, with `folder` for its files and its log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    (folder / "configuration.yaml").write_text(CONFIGURATION % port)
    quirks = Path(__file__).with_name("quirks")
    shutil.copytree(quirks, folder / "custom_components/quirks")
    shutil.copy(quirks / "package.yaml", folder / "quirks.yaml")
    command = [PYTHON, "-I", Path(__file__).with_name("launch_hass.py"), "--skip-pip", "-c", folder]
    with (folder / "output.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as hass:
        try:
            home = RealHome(url, _onboard(url, hass))
            with home.http:
                wait_until(lambda: home.http.get("/api/config").json()["state"] == "RUNNING", START_S)
                home.furnish()
                yield home
        finally:
            hass.kill()


def _onboard(url, hass):
    """Make the first user, and return a token of theirs."""

    def is_up():
        assert hass.poll() is None, "Home Assistant has stopped; see its output.log"
        with suppress(httpx.TransportError):
            return http.get("/api/onboarding").is_success

    with httpx.Client(base_url=url, timeout=START_S, trust_env=False) as http:
        wait_until(is_up, START_S)
        user = {"client_id": url, "name": "Test", "username": "test", "password": "test", "language": "en"}
        code = http.post("/api/onboarding/users", json=user).json()["auth_code"]
        form = {"grant_type": "authorization_code", "code": code, "client_id": url}
        first = RealHome(url, http.post("/auth/token", data=form).json()["access_token"])
    return first.command("auth/long_lived_access_token", client_name="Backchat", lifespan=1)
