"""A Home Assistant integration whose entities have traits of real devices that the demo house lacks.

Only Home Assistant's own Python runs it. Each entity's id begins with "q_".
"""

import math
from datetime import UTC, datetime, time, timedelta

from homeassistant.components import cover, fan, lock, media_player, switch, weather
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_setup_component
from homeassistant.util import dt


class Quirk:
    _attr_should_poll = False

    def __init__(self, entity_id, name, **attributes):
        self.entity_id = self._attr_unique_id = entity_id
        self._attr_name = name
        self.show(**attributes)

    def show(self, **attributes):
        for key, value in attributes.items():
            setattr(self, f"_attr_{key}", value)
        if self.hass:
            self.async_write_ha_state()


class Cover(Quirk, cover.CoverEntity):
    _attr_is_closed = True

    async def async_open_cover(self):
        self.show(is_closed=False)

    async def async_open_cover_tilt(self):
        self.show(current_cover_tilt_position=100)

    async def async_close_cover_tilt(self):
        self.show(current_cover_tilt_position=0)

    async def async_set_cover_tilt_position(self, tilt_position):
        self.show(current_cover_tilt_position=tilt_position)


class Relay(Quirk, switch.SwitchEntity):
    _attr_is_on = False

    async def async_turn_on(self):
        self.show(is_on=True)


class Lock(Quirk, lock.LockEntity):
    _attr_is_locked = True

    async def async_lock(self):
        self.show(is_locked=True)

    async def async_unlock(self):
        self.show(is_locked=False)


class FlatLock(Lock):
    async def async_unlock(self):
        raise HomeAssistantError("The battery is flat")


class ThreeSpeedFan(Quirk, fan.FanEntity):
    _attr_speed_count = 3

    async def async_set_percentage(self, percentage):
        self.show(percentage=math.ceil(percentage * 3 / 100) * 100 // 3)


class Television(Quirk, media_player.MediaPlayerEntity):
    """It reports no volume level."""

    _attr_state = media_player.MediaPlayerState.ON

    async def async_volume_up(self):
        self.show(extra_state_attributes={"pressed": "up"})

    async def async_volume_down(self):
        self.show(extra_state_attributes={"pressed": "down"})


class Station(Quirk, weather.WeatherEntity):
    """Today's high is 10 degrees, tomorrow's 20, and so on."""

    _attr_condition = "sunny"
    _attr_native_temperature_unit = "°C"

    async def async_forecast_daily(self):
        midnight = datetime.combine(dt.now().date(), time(0), UTC)
        return [_forecast(midnight + timedelta(day), 10 + 10 * day) for day in range(5)]

    async def async_forecast_hourly(self):
        """It ends on the morning of the third day. Each hour away from 14:00 is a degree colder."""
        starts = [dt.start_of_local_day() + timedelta(hours=hour) for hour in range(56)]
        return [
            _forecast(start.astimezone(UTC), 10 + 10 * (hour // 24) - abs(start.hour - 14))
            for hour, start in enumerate(starts)
        ]


def _forecast(start, temperature):
    return {"datetime": start.isoformat(), "condition": "rainy", "native_temperature": temperature}


async def async_setup(hass, config):
    opens, tilts = cover.CoverEntityFeature(3), cover.CoverEntityFeature(16 | 32 | 128)
    volume, forecasts = media_player.MediaPlayerEntityFeature, weather.WeatherEntityFeature
    entities = [
        Cover("cover.q_shelly", "Workshop Door", device_class="shutter", supported_features=opens),
        Cover("cover.q_zwave", "Yard Gate", device_class="window", supported_features=opens),
        Cover("cover.q_slats", "Slats", device_class="blind", supported_features=tilts),
        Relay("switch.q_gate", "Channel A"),
        Relay("switch.q_plain", "Channel B"),
        Lock("lock.q_shed", "Shed"),
        FlatLock("lock.q_cellar", "Cellar"),
        ThreeSpeedFan("fan.q_attic", "Attic Fan", supported_features=fan.FanEntityFeature.SET_SPEED),
        Television("media_player.q_roku", "Roku", supported_features=volume.VOLUME_STEP),
        Television("media_player.q_amp", "Amplifier", supported_features=volume.VOLUME_SET),
        Station("weather.q_daily", "Meadow", supported_features=forecasts.FORECAST_DAILY),
        Station("weather.q_hourly", "Harbour", supported_features=forecasts.FORECAST_HOURLY),
    ]
    await _add(hass, config, entities)

    async def move_family_in(_call):
        from . import family

        await _add(hass, config, family.entities())

    hass.services.async_register("quirks", "move_family_in", move_family_in)
    return True


async def _add(hass, config, entities):
    for entity in entities:
        domain = entity.entity_id.partition(".")[0]
        await async_setup_component(hass, domain, config)
        await hass.data["entity_components"][domain].async_add_entities([entity])
