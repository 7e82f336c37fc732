# One image for every service of ours. Build it from the repository's root.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY pyproject.toml requirements.lock LICENSE README.md ./
COPY hang_assets hang_assets
RUN uv venv /opt/venv && uv pip install --no-cache --python /opt/venv --constraint requirements.lock '.[all]'

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home hangs && install --directory --owner hangs --group hangs /data /opt/dagster
COPY --from=build /opt/venv /opt/venv
COPY deploy/dagster.yaml workspace.yaml /opt/dagster/
ENV PATH=/opt/venv/bin:$PATH DAGSTER_HOME=/opt/dagster HANG_ASSETS_OUT=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /opt/dagster
CMD ["hang-assets", "--help"]
