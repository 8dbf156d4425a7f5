FROM scratch
COPY placeholder.Dockerfile /
