FROM rust:1.95-slim-bookworm AS build
WORKDIR /build
COPY Cargo.toml Cargo.lock build.rs action.yml ./
COPY .sqlx .sqlx
COPY assets assets
COPY migrations migrations
COPY templates templates
COPY src src
# A container is given its database, so it needs no code to download one.
RUN cargo build --release --locked --no-default-features

FROM debian:bookworm-slim
# Certificates are for webhooks, and curl for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 voter
COPY LICENSE NOTICE /usr/share/doc/voter/
COPY --from=build /build/target/release/voter /usr/local/bin/voter
USER 10001
ENV VOTER_BIND=0.0.0.0 PORT=8080
EXPOSE 8080
HEALTHCHECK --start-period=30s --timeout=5s \
    CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${PORT}/health"
ENTRYPOINT ["voter"]
CMD ["run"]
