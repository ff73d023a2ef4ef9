# The last stage, `topmast`, is the command line and every service. `--target triton` adds Triton.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libgomp1 python3-venv \
    && rm -rf /var/lib/apt/lists/*

FROM python AS installed
# Either of these can point pip to a CPU build of torch, which is gigabytes smaller.
ARG PIP_FIND_LINKS
ARG PIP_EXTRA_INDEX_URL
ARG EXTRAS=service
COPY . /source
RUN python3 -m venv /opt/topmast \
    && /opt/topmast/bin/pip install --no-cache-dir --constraint /source/constraints.txt \
        "/source[${EXTRAS}]" \
    && rm -r /source \
    && useradd --uid 10001 --no-create-home --home-dir /tmp topmast
# Everything that is written goes to /tmp, so the root file system can be read-only.
ENV PATH=/opt/topmast/bin:${PATH} HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /tmp
ENTRYPOINT ["topmast"]

FROM installed AS triton
ARG PIP_FIND_LINKS
ARG PIP_EXTRA_INDEX_URL
COPY deploy/triton-requirements.txt /opt/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libpython3.11 \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/triton \
    && /opt/triton/bin/pip install --no-cache-dir --requirement /opt/triton-requirements.txt
ENV TOPMAST_TRITON_ENV=/opt/triton
USER 10001
CMD ["serve", "triton"]

FROM installed AS topmast
USER 10001
CMD ["--help"]
