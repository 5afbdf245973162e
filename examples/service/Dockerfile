# Build in a folder that holds the package's tarball, from `npm pack`. Run it as:
#
#   docker run -v mintid:/data -p 8787:8787 --stop-timeout 120 --env-file mintid.env IMAGE
#
# A clean stop needs that time to close the journal.
FROM node:24-slim

WORKDIR /opt/mintid
COPY mintid-*.tgz ./
RUN npm install ./mintid-*.tgz workerd && rm mintid-*.tgz && install -d -o node -m 700 /data
ENV PATH=/opt/mintid/node_modules/.bin:$PATH
# To survive the loss of the volume, set this to s3://BUCKET/PREFIX, with the AWS_* variables.
ENV JOURNAL=/data/journal

USER node
EXPOSE 8787
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8787/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
# There is no VOLUME line, because Docker would give each new container an empty volume that has no name.
CMD ["sh", "-c", "mountpoint -q /data || { echo 'mintid: /data is not a volume; run with -v mintid:/data' >&2; exit 1; }; exec mintid serve --host 0.0.0.0 --data /data --journal \"$JOURNAL\""]
