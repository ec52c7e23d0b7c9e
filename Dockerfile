# docker build -t slabd .
# docker run --read-only -v /my/data:/data:ro -p 127.0.0.1:8080:8080 slabd
# The program is linked with the libraries of one Debian release, so all three share it.
ARG BASE=debian:13-slim
ARG GCC=gcc:16-trixie
ARG NODE=node:26-trixie-slim

FROM ${NODE} AS node

FROM ${GCC} AS build
COPY --from=node /usr/local /usr/local
WORKDIR /source
COPY . .
# Unlike ./run build alone, this fails if the viewer cannot be built.
RUN ./run build && test -f build/service/viewer/bundle.c \
    && install -s build/service/slabd /usr/local/bin/slabd

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libaec0 libblosc1 libbz2-1.0 libdeflate0 libjansson4 liblz4-1 liblzf1 \
        libmicrohttpd12t64 libspng0 libzstd1 zlib1g \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/cache/debconf/*-old /var/lib/dpkg/*-old
COPY --from=build /usr/local/bin/slabd /usr/local/bin/slabd

# Set the address and the base path in the environment, where the health check sees them too.
ENV SLABD_LISTEN=0.0.0.0:8080
WORKDIR /data
USER 65532:65532
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s CMD ["slabd", "health"]
ENTRYPOINT ["slabd"]
CMD ["serve"]
