# Two images, from the repository's root:
#   docker build -f docker/Dockerfile --target service .   every service, and the charts' Jobs
#   docker build -f docker/Dockerfile --target tools .     the same, with the programs that agents expect

# Node 24 on Debian, with a user 1000.
ARG BASE=node:24-slim
# For builders that cannot name a target.
ARG TARGET=service

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
# In two parts: npm opens a file for every package at once, and some builders allow only 1,024.
RUN --mount=type=cache,target=/root/.npm npm ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund \
  && npm install --no-save --ignore-scripts --prefer-offline --no-audit --no-fund
COPY . .
# The image holds what the npm package holds.
RUN npm run build && tar --extract --directory / --file "$(npm pack --silent --ignore-scripts)"

# Tenon's own code goes on last, so that a new release shares every other layer with the one before.
FROM ${BASE} AS runtime
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git nats-server perl \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner=1000 --group=1000 --mode=700 /var/lib/tenon \
  && ln -s /opt/tenon/bin/tenon.js /usr/local/bin/tenon
WORKDIR /opt/tenon
COPY package.json package-lock.json ./
# `--omit=dev` would keep those that are also optional peers, such as Prisma's CLI and TypeScript.
RUN --mount=type=cache,target=/root/.npm npm pkg delete devDependencies \
  && npm prune --package-lock-only --ignore-scripts --no-audit --no-fund \
  && npm ci --omit=peer --ignore-scripts --prefer-offline --no-audit --no-fund
ENV TENON_HOME=/var/lib/tenon TENON_SANDBOX_BIN=/usr/bin NODE_OPTIONS=--max-semi-space-size=16
EXPOSE 7700
ENTRYPOINT ["tenon"]
CMD ["up"]

FROM runtime AS tools
RUN apt-get update \
  && apt-get install --yes --no-install-recommends \
    curl jq kubernetes-client python-is-python3 python3-venv ripgrep unzip \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /package ./
USER 1000:1000

FROM runtime AS service
COPY --from=build /package ./
USER 1000:1000

FROM ${TARGET}
