# LocalVQE's binding needs Python 3.12 and CUDA libraries; the tests check calls against its Python half.
[ -d "$venv/localvqe" ] || "$venv/bin/python" -m pip install --quiet --no-deps --only-binary :all: \
    --ignore-requires-python --python-version 3.12 --platform manylinux_2_28_x86_64 \
    --target "$venv/localvqe" 'pylocalvqe>=0.4.1,<0.5'
