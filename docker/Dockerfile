# One image for every service. Build it from the repository's root.
# BASE is Debian 12 or later, with Node.js 20 or later and npm.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}

RUN if ! { command -v git && python3 -c 'import ensurepip'; }; then \
        apt-get update \
        && apt-get install -y --no-install-recommends ca-certificates git python3-venv \
        && rm -rf /var/lib/apt/lists/*; \
    fi

ENV PATH=/opt/satsuma/bin:$PATH PYTHONUNBUFFERED=1 SATSUMA_CACHE=/var/cache/satsuma

# The dependencies have a layer of their own, which outlasts a change to the code.
COPY pyproject.toml requirements.lock /src/
RUN python3 -m venv /opt/satsuma \
    && python3 -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
        </src/pyproject.toml >/src/dependencies.txt \
    && pip install --quiet --no-cache-dir --constraint /src/requirements.lock --requirement /src/dependencies.txt

# A new volume takes its owner from the folder that it covers.
COPY . /src
RUN pip install --quiet --no-cache-dir --no-deps /src \
    && python3 -c 'from satsuma_agents.building.toolchain import toolchain; toolchain()' \
    && rm -rf /src /root/.npm \
    && /usr/sbin/useradd --uid 10001 --create-home satsuma \
    && mkdir /stack && cd /stack && mkdir satsuma tangerine world loop operator journal people \
    && chown -R satsuma: /stack && chown satsuma: "$SATSUMA_CACHE"

USER 10001
WORKDIR /stack
ENTRYPOINT ["satsuma"]
