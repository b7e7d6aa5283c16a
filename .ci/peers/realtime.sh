# Clients of the Realtime API, each in an environment of its own, since their pins disagree.
# Pipecat's is installed by pipecat.sh.
realtime_client() {
    name=$1
    shift
    [ -x "$venv/$name/bin/python" ] || "$venv/bin/uv" venv --quiet --python "$venv/bin/python" "$venv/$name"
    "$venv/bin/uv" pip install --quiet --python "$venv/$name/bin/python" "$@"
}
realtime_client openai 'openai[realtime]>=3.77,<4'
realtime_client openai-agents 'openai-agents>=0.30,<1'
realtime_client livekit 'livekit-agents>=1.8,<2' 'livekit-plugins-openai>=1.8,<2'
