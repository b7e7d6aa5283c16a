"""The weather, sunrise and sunset, from Home Assistant or Open-Meteo."""
