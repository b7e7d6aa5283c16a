"""A family's house of about 45 devices, in place of the demo's. Each entity's id begins with "family_"."""

from datetime import timedelta

from homeassistant.components import (
    binary_sensor,
    calendar,
    climate,
    cover,
    fan,
    light,
    media_player,
    sensor,
    vacuum,
)
from homeassistant.util import dt, slugify

from . import Cover, Lock, Quirk, Relay, ThreeSpeedFan

_ON_OFF, _DIMS = {light.ColorMode.ONOFF}, {light.ColorMode.BRIGHTNESS}
_COLORS = {light.ColorMode.RGB, light.ColorMode.COLOR_TEMP}


class Light(Quirk, light.LightEntity):
    _attr_is_on, _attr_brightness, _attr_color_temp_kelvin = False, 204, 3000
    _attr_min_color_temp_kelvin, _attr_max_color_temp_kelvin = 1800, 6500

    @property
    def color_mode(self):
        return self._attr_color_mode or min(self.supported_color_modes)

    async def async_turn_on(self, **settings):
        if "rgb_color" in settings or "color_temp_kelvin" in settings:
            settings["color_mode"] = light.ColorMode("rgb" if "rgb_color" in settings else "color_temp")
        self.show(is_on=True, **settings)

    async def async_turn_off(self):
        self.show(is_on=False)


class Plug(Relay):
    async def async_turn_off(self):
        self.show(is_on=False)


class Fan(ThreeSpeedFan):
    _attr_supported_features, _attr_percentage = fan.FanEntityFeature(1 | 16 | 32), 0

    async def async_turn_on(self, percentage=None, preset_mode=None):
        await self.async_set_percentage(percentage or 66)

    async def async_turn_off(self):
        self.show(percentage=0)


class Blind(Cover):
    _attr_supported_features, _attr_current_cover_position = cover.CoverEntityFeature(1 | 2 | 4), 0

    async def async_set_cover_position(self, position):
        self.show(current_cover_position=position, is_closed=position == 0)

    async def async_open_cover(self):
        await self.async_set_cover_position(100)

    async def async_close_cover(self):
        await self.async_set_cover_position(0)


class Thermostat(Quirk, climate.ClimateEntity):
    _attr_supported_features = climate.ClimateEntityFeature(1 | 128 | 256)
    _attr_hvac_modes = tuple(map(climate.HVACMode, ("heat", "cool", "off")))
    _attr_hvac_mode, _attr_temperature_unit, _attr_target_temperature = climate.HVACMode.HEAT, "°C", 19

    async def async_set_temperature(self, temperature, **_):
        self.show(target_temperature=temperature)

    async def async_set_hvac_mode(self, hvac_mode):
        self.show(hvac_mode=hvac_mode)


class Player(Quirk, media_player.MediaPlayerEntity):
    """It switches, pauses, mutes and has a volume. It cannot search."""

    _attr_supported_features = media_player.MediaPlayerEntityFeature(1 | 4 | 8 | 128 | 256 | 16384)
    _attr_state, _attr_volume_level, _attr_is_volume_muted = media_player.MediaPlayerState.ON, 0.3, False

    async def async_turn_on(self):
        self.show(state=media_player.MediaPlayerState.ON)

    async def async_turn_off(self):
        self.show(state=media_player.MediaPlayerState.OFF)

    async def async_media_play(self):
        self.show(state=media_player.MediaPlayerState.PLAYING)

    async def async_media_pause(self):
        self.show(state=media_player.MediaPlayerState.PAUSED)

    async def async_set_volume_level(self, volume):
        self.show(volume_level=volume)

    async def async_mute_volume(self, mute):
        self.show(is_volume_muted=mute)


class Jukebox(Player):
    """It also searches, finds whatever is asked for, and plays that."""

    _attr_supported_features = media_player.MediaPlayerEntityFeature(1 | 4 | 8 | 512 | 4096 | 16384 | 4194304)

    async def async_search_media(self, query):
        found = media_player.BrowseMedia(
            title=query.search_query.title(),
            media_class="track",
            media_content_id=query.search_query,
            media_content_type="music",
            can_play=True,
            can_expand=False,
        )
        return media_player.SearchMedia(result=[found])

    async def async_play_media(self, media_type, media_id, **_):
        self.show(state=media_player.MediaPlayerState.PLAYING, media_title=media_id.title())

    async def async_media_stop(self):
        self.show(state=media_player.MediaPlayerState.IDLE, media_title=None)


class Vacuum(Quirk, vacuum.StateVacuumEntity):
    _attr_supported_features = vacuum.VacuumEntityFeature(8 | 16 | 4096 | 8192)
    _attr_activity = vacuum.VacuumActivity.DOCKED

    async def async_start(self):
        self.show(activity=vacuum.VacuumActivity.CLEANING)

    async def async_stop(self):
        self.show(activity=vacuum.VacuumActivity.IDLE)

    async def async_return_to_base(self):
        self.show(activity=vacuum.VacuumActivity.DOCKED)


class Sensor(Quirk, sensor.SensorEntity):
    pass


class Contact(Quirk, binary_sensor.BinarySensorEntity):
    _attr_is_on = False


class Calendar(Quirk, calendar.CalendarEntity):
    """It has nothing today, two events tomorrow, and one for the whole of the day after."""

    event = None

    async def async_get_events(self, hass, start_date, end_date):
        tomorrow = dt.start_of_local_day() + timedelta(1)
        events = [
            calendar.CalendarEvent(tomorrow.replace(hour=16), tomorrow.replace(hour=17), "Swimming"),
            calendar.CalendarEvent(tomorrow.replace(hour=9, minute=30), tomorrow.replace(hour=10), "Dentist"),
            calendar.CalendarEvent(tomorrow.date() + timedelta(1), tomorrow.date() + timedelta(2), "Bin day"),
        ]
        return [e for e in events if e.start_datetime_local < end_date and e.end_datetime_local > start_date]


def entities():
    """Each has an attribute `room`, for the area that it belongs in."""

    def made(kind, domain, room, name, **attributes):
        entity_id = f"{domain}.family_{slugify(name)}"
        return kind(entity_id, name, extra_state_attributes={"room": room}, **attributes)

    def lamp(room, name, modes=_DIMS):
        return made(Light, "light", room, name, supported_color_modes=modes)

    def reading(room, name, value, unit, device_class):
        measure = {"native_value": value, "native_unit_of_measurement": unit, "device_class": device_class}
        return made(Sensor, "sensor", room, name, **measure)

    return [
        lamp("Kitchen", "Kitchen Lights"),
        lamp("Kitchen", "Under Cabinet Lights", _COLORS),
        lamp("Living Room", "Living Room Ceiling Light"),
        lamp("Living Room", "Floor Lamp", _COLORS),
        lamp("Living Room", "Reading Lamp"),
        lamp("Dining Room", "Dining Room Light"),
        lamp("Hallway", "Hallway Light", _ON_OFF),
        lamp("Bedroom", "Bedroom Light", _COLORS),
        lamp("Bedroom", "Bedside Lamp"),
        lamp("Emma's Room", "Night Light", _COLORS),
        lamp("Emma's Room", "Emma's Ceiling Light"),
        lamp("Bathroom", "Bathroom Light", _ON_OFF),
        lamp("Office", "Desk Lamp"),
        lamp("Garage", "Garage Light", _ON_OFF),
        lamp("Garden", "Porch Light", _ON_OFF),
        lamp("Garden", "Patio Lights", _COLORS),
        made(Plug, "switch", "Kitchen", "Coffee Maker"),
        made(Plug, "switch", "Living Room", "Christmas Tree"),
        made(Plug, "switch", "Garden", "Sprinklers"),
        made(Plug, "switch", "Garage", "Freezer", is_on=True),
        *(made(Plug, "switch", "Office", f"Plug {n}", device_class="outlet") for n in range(1, 5)),
        made(Fan, "fan", "Bedroom", "Bedroom Fan"),
        made(Fan, "fan", "Bathroom", "Extractor Fan"),
        made(Blind, "cover", "Living Room", "Living Room Blinds", device_class="blind"),
        made(Blind, "cover", "Kitchen", "Kitchen Blind", device_class="blind"),
        made(Blind, "cover", "Bedroom", "Bedroom Curtains", device_class="curtain"),
        made(Blind, "cover", "Garage", "Garage Door", device_class="garage"),
        made(Lock, "lock", "Hallway", "Front Door"),
        made(Lock, "lock", "Kitchen", "Back Door"),
        made(Thermostat, "climate", "Living Room", "Thermostat", current_temperature=18.5),
        made(Thermostat, "climate", "Bedroom", "Bedroom Radiator", current_temperature=17),
        made(Player, "media_player", "Living Room", "Living Room TV", device_class="tv"),
        made(Player, "media_player", "Living Room", "Soundbar", device_class="speaker"),
        made(Jukebox, "media_player", "Kitchen", "Kitchen Speaker", device_class="speaker"),
        made(Jukebox, "media_player", "Bedroom", "Bedroom Speaker", device_class="speaker"),
        made(Vacuum, "vacuum", "Hallway", "Roomba"),
        reading("Garden", "Outdoor Temperature", 6.5, "°C", "temperature"),
        reading("Emma's Room", "Nursery Temperature", 19.5, "°C", "temperature"),
        reading("Bathroom", "Bathroom Humidity", 68, "%", "humidity"),
        made(Sensor, "sensor", "Garage", "Washing Machine", native_value="running"),
        made(Contact, "binary_sensor", "Bedroom", "Bedroom Window", device_class="window", is_on=True),
        made(Contact, "binary_sensor", "Kitchen", "Kitchen Window", device_class="window"),
        made(Contact, "binary_sensor", "Hallway", "Hallway Motion", device_class="motion"),
        made(Calendar, "calendar", "", "Family Calendar"),
    ]
