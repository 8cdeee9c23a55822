# docker build -t tagwell .
# docker run -p 127.0.0.1:8080:8080 -v tagwell:/data tagwell serve --demo

FROM --platform=$BUILDPLATFORM node:22-alpine AS graphiql
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev
COPY web web
RUN npm run bundle

FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=graphiql /src/web/assets/bundle web/assets/bundle
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/tagwell ./cmd/tagwell

FROM alpine:3.22
RUN adduser -D -H -u 10001 tagwell && mkdir -m 700 /data && chown tagwell /data
COPY --from=build /out/tagwell /usr/local/bin/tagwell
USER 10001
ENV TAGWELL_LISTEN=0.0.0.0:8080 TAGWELL_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=1m CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["tagwell"]
CMD ["serve"]
