# After compose.yaml, on a machine with no NVIDIA GPU.
services:
  code:
    image: marineguard:cpu
    build: {target: cpu}
    deploy: !reset null
