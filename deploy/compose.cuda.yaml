# An overlay that runs the brain on an NVIDIA GPU:
#   docker compose -f compose.yaml -f compose.cuda.yaml up -d --build
services:
  backchat:
    build:
      args:
        BASE: ${BACKCHAT_CUDA_IMAGE:-nvidia/cuda:12.8.1-runtime-ubuntu24.04}
        LLAMA_INDEX: ${BACKCHAT_LLAMA_INDEX:?set it to the CUDA 12.8 index URL in the README of xllamacpp}
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
