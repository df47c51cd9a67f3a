FROM python:3.11-slim AS build
RUN python -m venv /opt/labelspace
ENV PATH=/opt/labelspace/bin:$PATH
WORKDIR /src
COPY constraints.txt .
# The CPU build first: the default one brings several gigabytes of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt --index-url "$TORCH_INDEX" torch
COPY pyproject.toml README.md ./
COPY migrations migrations
COPY model model
COPY service service
RUN pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home labelspace && install -d -o labelspace /data /cache
COPY --from=build /opt/labelspace /opt/labelspace
ENV PATH=/opt/labelspace/bin:$PATH \
    LABELSPACE_HOME=/data \
    LABELSPACE_CACHE=/cache/labelspace \
    HF_HOME=/cache/huggingface
USER 1000
WORKDIR /home/labelspace
VOLUME ["/data", "/cache"]
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz', timeout=8)"]
ENTRYPOINT ["labelspace"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
