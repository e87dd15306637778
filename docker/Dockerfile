# From the top of the checkout:
#   docker build -f docker/Dockerfile --target cpu -t marineguard:cpu .
#   docker build -f docker/Dockerfile --target cuda -t marineguard:cuda .
FROM python:3.11-slim-bookworm AS base

# LightGBM needs OpenMP, and rasterio's wheel needs Expat.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home marineguard \
    && install -d -o marineguard -g marineguard /data /opt/dagster

# The installed package is read-only, and the image may be run as any user.
ENV NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib \
    PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1
COPY constraints.txt /opt/constraints.txt
WORKDIR /studies
# No ENTRYPOINT: Dagster gives a Kubernetes Job its whole command as arguments.
CMD ["marineguard", "--help"]

FROM base AS wheel
COPY pyproject.toml README.md /src/
COPY marineguard_pipeline /src/marineguard_pipeline
RUN pip wheel --no-deps --wheel-dir /wheels /src

FROM base AS cuda
# PyPI's torch brings the CUDA libraries; the driver comes from the host.
RUN pip install --constraint /opt/constraints.txt torch
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    pip install --constraint /opt/constraints.txt \
    "$(ls /wheels/*.whl)[download,pretrained,cluster,postgres,kubernetes]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000:1000

FROM base AS cpu
RUN pip install --constraint /opt/constraints.txt --no-deps \
    --index-url https://download.pytorch.org/whl/cpu torch
RUN --mount=from=wheel,source=/wheels,target=/wheels \
    pip install --constraint /opt/constraints.txt \
    "$(ls /wheels/*.whl)[download,pretrained,cluster,postgres,kubernetes]"
USER 1000:1000
