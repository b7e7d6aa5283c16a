# A real llama-server for the tests of --llm-url.
[ -x "$venv/llama/bin/llama-server" ] || micromamba create -q -y -p "$venv/llama" -c conda-forge 'llama.cpp=*=cpu*'
