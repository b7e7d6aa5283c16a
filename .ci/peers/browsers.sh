# The page is tested in Chromium and Firefox, each through its WebDriver.
command -v chromedriver >/dev/null || { apt-get update -qq && apt-get install -y -qq chromium-driver >/dev/null; }
[ -x "$venv/firefox/bin/geckodriver" ] || micromamba create -q -y -p "$venv/firefox" -c conda-forge firefox geckodriver
