# From the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t gpunet:cpu .
#   docker build -f docker/Dockerfile --target cuda -t gpunet:cuda .

FROM python:3.12-slim AS base
COPY pyproject.toml README.md /opt/gpunet/source/
COPY gpunet /opt/gpunet/source/gpunet
COPY backends /opt/gpunet/source/backends
COPY docker/entrypoint.sh /opt/gpunet/
# Bytecode is compiled now, since the user who runs the image cannot write it later.
RUN python -m venv /opt/gpunet/venv \
    && /opt/gpunet/venv/bin/pip install --no-cache-dir uv \
    && /opt/gpunet/venv/bin/uv pip install --no-cache --compile-bytecode \
        --python /opt/gpunet/venv "/opt/gpunet/source[dask]"
ENV PATH=/opt/gpunet/venv/bin:$PATH PYTHONNOUSERSITE=1
WORKDIR /work
ENTRYPOINT ["sh", "/opt/gpunet/entrypoint.sh"]
CMD ["--help"]

# CuPy brings the CUDA libraries with it, so only the driver comes from the host.
FROM base AS cuda
ARG CUDA=cuda12
RUN uv pip install --no-cache --compile-bytecode \
        --python /opt/gpunet/venv "/opt/gpunet/source[dask,$CUDA]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001

FROM base AS cpu
USER 10001:10001
