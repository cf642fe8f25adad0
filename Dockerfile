# The acuan server, for a PostgreSQL of its own: set DATABASE_URL. See compose.yaml.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -o /image/acuan ./server/cmd/acuan
# Uploads wait in /tmp. The certificates are for TLS to PostgreSQL, Redis and an OIDC provider.
RUN install -d -m 1777 /image/tmp && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENV ACUAN_ADDR=0.0.0.0:3080
EXPOSE 3080
ENTRYPOINT ["/acuan"]
