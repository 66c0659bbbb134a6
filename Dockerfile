FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo rustc --release --locked --bin ladders -- -C target-feature=+crt-static -C strip=symbols \
    && cp target/release/ladders /ladders

FROM scratch
COPY --from=build /ladders /ladders
USER 65532:65532
ENV LADDERS_LISTEN=0.0.0.0:50051 LADDERS_METRICS_LISTEN=0.0.0.0:9090
EXPOSE 50051 9090
ENTRYPOINT ["/ladders"]
CMD ["serve"]
