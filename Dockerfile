FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY pkg pkg
ARG VERSION=""
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/kubectl-flux_local ./cmd/kubectl-flux_local

FROM alpine:3.22
# A mounted checkout belongs to another user, which Git refuses unless told otherwise.
RUN apk add --no-cache ca-certificates git openssh-client \
 && git config --system --add safe.directory '*'
COPY --from=build /out/ /usr/local/bin/
RUN kubectl-flux_local tools install --dir /usr/local/bin && ln -s kubectl-flux_local /usr/local/bin/flux-local
# Any user can write here, so the image runs under any --user.
ENV HOME=/tmp
WORKDIR /repo
ENTRYPOINT ["kubectl-flux_local"]
