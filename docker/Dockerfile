ARG BASE=node:24-slim

FROM ${BASE} AS build
WORKDIR /opt/tenon
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --omit=peer --ignore-scripts

FROM ${BASE}
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git nats-server perl \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner=node --mode=700 /var/lib/tenon
WORKDIR /opt/tenon
COPY --from=build /opt/tenon/package.json ./
COPY --from=build /opt/tenon/node_modules node_modules
COPY --from=build /opt/tenon/bin bin
COPY --from=build /opt/tenon/dist dist
COPY --from=build /opt/tenon/prisma prisma
COPY --from=build /opt/tenon/libs/sandbox/launcher libs/sandbox/launcher
RUN ln -s /opt/tenon/bin/tenon.js /usr/local/bin/tenon
ENV TENON_HOME=/var/lib/tenon TENON_SANDBOX_BIN=/usr/bin
USER 1000:1000
EXPOSE 7700
ENTRYPOINT ["tenon"]
CMD ["up"]
