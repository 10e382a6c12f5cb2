# From the project's root: docker build -f docker/Dockerfile -t lockstep .
FROM maven:3.9-eclipse-temurin-17 AS build
COPY . /src
WORKDIR /src
RUN ./mvnw --quiet -Dmaven.test.skip -pl daemon -am package \
  && mkdir /opt/lockstep \
  && tar -xzf daemon/target/lockstep-*.tar.gz --strip-components=1 -C /opt/lockstep

FROM eclipse-temurin:17-jre
COPY --from=build /opt/lockstep /opt/lockstep
COPY docker/entrypoint docker/healthcheck /opt/lockstep/bin/
RUN /opt/lockstep/bin/share-classes \
  && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin lockstep
ENV PATH=/opt/lockstep/bin:$PATH
USER 10001
EXPOSE 7000
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s CMD ["/opt/lockstep/bin/healthcheck"]
ENTRYPOINT ["/opt/lockstep/bin/entrypoint"]
