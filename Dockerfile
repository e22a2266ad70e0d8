FROM python:3.11-slim-bookworm

# tini reaps the processes that Chromium leaves behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell tini \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir '/src[postgres]' \
    && useradd --uid 1000 --create-home blink \
    && install -d -o blink /jobs

USER blink
ENV BLINK_JOBS_ROOT=/jobs
WORKDIR /jobs
VOLUME /jobs
EXPOSE 8080
ENTRYPOINT ["tini", "--", "blink"]
CMD ["serve", "--host", "0.0.0.0"]
