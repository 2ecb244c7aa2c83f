FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -ntp -Dquick -Dmaven.test.skip -pl cli -am package

FROM eclipse-temurin:25-jre AS installed
RUN useradd --uid 10001 --create-home kiosko \
    && install -d -o kiosko -g kiosko /data /files \
    && ln -s /opt/kiosko/bin/kiosko /usr/local/bin/kiosko
COPY --from=build /source/cli/target/kiosko /opt/kiosko

FROM installed AS kafka
COPY docker/kafka /usr/local/bin/kafka
ENTRYPOINT ["bash", "/usr/local/bin/kafka"]

FROM installed
# The AOT cache only speeds up start-up, so the build continues if it fails, as it does under emulation.
# A cache made for a heap of over 32 GB, as on a large build machine, would not suit a container's.
RUN JDK_JAVA_OPTIONS=-XX:MaxRAM=4g /opt/kiosko/lib/warm-up || true
USER kiosko
WORKDIR /files
# Spark's UI listens on the container's addresses; compose.yaml publishes it on the host's loopback only.
ENV KIOSKO_DATA=/data SPARK_LOCAL_IP=0.0.0.0
ENTRYPOINT ["kiosko"]
