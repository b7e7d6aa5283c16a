# Sourced by ./run and ./test. `ensure_venv [EXTRA]` makes .venv and installs into it when something changed.
# It sets $venv, and $bin to the folder of its programs.
ensure_venv() {
    venv="$root/.venv"
    bin="$venv/bin"
    if [ "${OS:-}" = Windows_NT ]; then bin="$venv/Scripts"; fi
    stamp="$venv/installed-${1:-base}"
    cmp -s "$root/pyproject.toml" "$stamp" && return
    if ! { [ -x "$bin/pip" ] && is_suitable "$bin/python"; }; then
        find_python
        "$python" -m venv --clear "$venv" >&2
    fi
    echo "Installing Backchat into $venv ..." >&2
    if [ "$(uname -m)" = x86_64 ] && [ -r /proc/cpuinfo ] && ! grep -qw avx2 /proc/cpuinfo; then
        echo "This processor has no AVX2, so the brain must run elsewhere (--llm-url) or be built from source." >&2
    fi
    (cd "$root" && "$bin/python" -m pip install --quiet --prefer-binary --editable ".${1:+[$1]}") >&2
    "$bin/python" -m compileall -q "$root/src" >&2
    cp "$root/pyproject.toml" "$stamp"
    cp "$root/pyproject.toml" "$venv/installed-base"
}

is_suitable() {
    "$1" "$root/scripts/check_platform.py" >/dev/null 2>&1
}

# Sets $python to the first installed one that will do. With none, it says what is needed and exits.
find_python() {
    if [ -n "${PYTHON:-}" ]; then
        set -- "$PYTHON"
    else
        set -- python3 python3.14 python3.13 python3.12 python3.11 python
    fi
    reason="Backchat needs Python 3.11 (on Windows 3.12) to 3.14; install one, or name it in PYTHON."
    for python in "$@"; do
        command -v "$python" >/dev/null || continue
        said=$("$python" "$root/scripts/check_platform.py" 2>&1) && return
        # A Python of the right version knows what else is wrong.
        case "$said" in "Backchat needs Python"*) ;; "Backchat needs"*) reason=$said ;; esac
    done
    echo "$reason" >&2
    exit 1
}
