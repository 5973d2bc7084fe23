FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/fracas
ENV PATH=/opt/fracas/bin:$PATH FRACAS_CACHE_DIR=/cache
WORKDIR /source
COPY docker/requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY app app
COPY models models
RUN pip install --no-cache-dir --no-deps . && pip check
# The download is needed only for conversion, and for training, which fetches it again.
RUN fracas models fetch && rm -r /cache/siglip-*/download

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home fracas && install -d -o fracas /data
COPY --from=build /opt/fracas /opt/fracas
# `evaluate` and `adapt` keep their measurements there.
COPY --from=build --chown=10001 /cache /cache
ENV PATH=/opt/fracas/bin:$PATH FRACAS_CACHE_DIR=/cache FRACAS_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz', timeout=8)"]
ENTRYPOINT ["fracas"]
CMD ["serve", "--host", "0.0.0.0"]
