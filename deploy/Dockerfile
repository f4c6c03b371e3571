# From the repository's root: docker build -f deploy/Dockerfile -t hookgate .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack

FROM node:22-bookworm-slim
COPY --from=build /source/hookgate-*.tgz /tmp/hookgate.tgz
RUN npm install --global --ignore-scripts --cache /tmp/npm /tmp/hookgate.tgz \
  && rm -r /tmp/hookgate.tgz /tmp/npm \
  && install -d -o 64101 -g 64101 -m 0700 /var/lib/hookgate
# A number, so that Kubernetes can tell that it is not root.
USER 64101:64101
ENV HOME=/var/lib/hookgate HOOKGATE_STATE_DIR=/var/lib/hookgate/state
ENTRYPOINT ["hookgate"]
CMD ["serve"]
