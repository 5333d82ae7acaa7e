# From the checkout's root: docker build -f deploy/Dockerfile -t atto-mcp .

FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npx -y deno@2.9.6 task compile

FROM debian:bookworm-slim
COPY --from=build /source/dist/atto-mcp /usr/local/bin/atto-mcp
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /state --shell /usr/sbin/nologin atto-mcp \
  && install -d -o atto-mcp -g atto-mcp -m 0700 /data /state /backups
USER 10001:10001

# /state holds the mark that shows when /data was put back to an old copy, so they are two volumes.
ENV XDG_DATA_HOME=/data XDG_STATE_HOME=/state ATTO_NO_DESKTOP=1
VOLUME ["/data", "/state"]
EXPOSE 2886

HEALTHCHECK CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/2886 && printf 'GET /healthz HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200 '"]
ENTRYPOINT ["atto-mcp"]
# This refuses to start until you add a certificate or --trusted-network.
CMD ["serve", "--listen", "0.0.0.0:2886"]
