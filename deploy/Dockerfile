# For x86-64 and arm64. From the project's root: docker build -f deploy/Dockerfile -t backchat .
# compose.cuda.yaml has the two arguments that make the CUDA variant.
ARG BASE=ubuntu:24.04

FROM ${BASE} AS python
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libgomp1 python3 \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
RUN python3 -m venv /opt/backchat
ENV PATH=/opt/backchat/bin:$PATH PIP_NO_CACHE_DIR=1
COPY . /source
RUN pip install /source
# The same release of llama.cpp, as its makers built it for a GPU.
ARG LLAMA_INDEX=
RUN if [ -n "$LLAMA_INDEX" ]; then \
        pip install --force-reinstall --no-deps --index-url "$LLAMA_INDEX" "$(pip freeze | grep ^xllamacpp==)"; \
    fi

FROM python
RUN useradd --uid 10001 --create-home backchat && install -d -o backchat -g backchat /models
COPY --from=build /opt/backchat /opt/backchat
ENV PATH=/opt/backchat/bin:$PATH PYTHONUNBUFFERED=1 BACKCHAT_MODELS=/models BACKCHAT_WEB_HOST=0.0.0.0
USER 10001
WORKDIR /home/backchat
VOLUME /models
EXPOSE 8928
ENTRYPOINT ["backchat"]
CMD ["web"]
