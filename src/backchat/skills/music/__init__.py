"""Music, through MPD or Home Assistant's players."""
