# A real Ollama for the tests of --llm-url.
[ -x "$venv/ollama/bin/ollama" ] || micromamba create -q -y -p "$venv/ollama" -c conda-forge 'ollama=*=cpu*'
