# The meter's Pipecat observer is tested in an environment of its own, so that Pipecat's pins touch nothing.
if ! "$venv/pipecat/bin/python" -m pip show --quiet pipecat-ai 2>/dev/null; then
    "$venv/bin/python" -m venv "$venv/pipecat"
    "$venv/pipecat/bin/python" -m pip install --quiet --prefer-binary "pipecat-ai>=1.15,<2"
fi
