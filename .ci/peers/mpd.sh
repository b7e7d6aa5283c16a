# A real Music Player Daemon for the tests of music. They start it themselves, with no sound card.
command -v mpd >/dev/null || {
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mpd >/dev/null
}
