# A real Home Assistant for the tests of the home and of Wyoming. It needs a newer Python than Backchat does.
home_assistant=$venv/home-assistant
if [ ! -e "$home_assistant/installed" ]; then
    [ -x "$home_assistant/bin/uv" ] || micromamba create -q -y -p "$home_assistant" -c conda-forge python=3.14 uv
    "$home_assistant/bin/uv" pip install --quiet --python "$home_assistant/bin/python" homeassistant==2026.12.4
    "$home_assistant/bin/python" "$root/.ci/peers/home_assistant_requirements.py" >"$home_assistant/requirements.txt"
    "$home_assistant/bin/uv" pip install --quiet --python "$home_assistant/bin/python" -r "$home_assistant/requirements.txt"
    touch "$home_assistant/installed"
fi

# MCP's reference server.
[ -d "$venv/mcp-everything/node_modules" ] ||
    npm install --silent --prefix "$venv/mcp-everything" @modelcontextprotocol/server-everything

# A real MCP server. It has an environment of its own, since it pins another version of the `mcp` package.
if [ ! -x "$venv/mcp-time/bin/mcp-server-time" ]; then
    "$home_assistant/bin/uv" venv --quiet --clear --python "$home_assistant/bin/python" "$venv/mcp-time"
    "$home_assistant/bin/uv" pip install --quiet --python "$venv/mcp-time/bin/python" mcp-server-time
fi
