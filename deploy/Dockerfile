# From the repository's root: docker build -f deploy/Dockerfile -t scorekeeper-fleet:0.2.0 .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/scorekeeper && /opt/scorekeeper/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres]'

FROM python:3.12-slim
COPY --from=build /opt/scorekeeper /opt/scorekeeper
RUN useradd --uid 10001 scorekeeper && install -d -o 10001 /data /keys /public
ENV PATH=/opt/scorekeeper/bin:$PATH SCOREKEEPER_HOME=/data
USER 10001
WORKDIR /data
ENTRYPOINT ["scorekeeper"]
CMD ["serve", "--host", "0.0.0.0"]
