# Compose checks the files in deploy/, which needs no Docker engine.
[ -x "$venv/compose/bin/docker-compose" ] || micromamba create -q -y -p "$venv/compose" -c conda-forge docker-compose
