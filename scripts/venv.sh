# Sourced by ./run and ./test. `ensure_venv [EXTRA]` makes .venv and installs into it when something changed.
ensure_venv() {
    venv="$root/.venv"
    stamp="$venv/installed-${1:-base}"
    cmp -s "$root/pyproject.toml" "$stamp" && return
    python="${PYTHON:-python3}"
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
        echo "Backchat needs Python 3.11 or later; set PYTHON to one." >&2
        exit 1
    }
    echo "Installing Backchat into $venv ..." >&2
    [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv" >&2
    "$venv/bin/python" -m pip install --quiet --prefer-binary --editable "$root${1:+[$1]}" >&2
    "$venv/bin/python" -m compileall -q "$root/src" >&2
    cp "$root/pyproject.toml" "$stamp"
    cp "$root/pyproject.toml" "$venv/installed-base"
}
