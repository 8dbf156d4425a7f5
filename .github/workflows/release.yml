# Publishes both images and both charts for a tag such as v0.1.0.
# They go to this repository's GitHub registry, unless the variable REGISTRY names another (host/path), with the
# secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: Release
on:
  push:
    tags: ['v*']
permissions:
  contents: read
  packages: write
jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Name the release
        env:
          WANTED: ${{ vars.REGISTRY || format('ghcr.io/{0}', github.repository_owner) }}
        run: |
          version=$(jq -r .version package.json)
          if [ "v$version" != "$GITHUB_REF_NAME" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json says $version."
            exit 1
          fi
          printf '%s\n' "VERSION=$version" "REGISTRY=${WANTED,,}" "REGISTRY_HOST=${WANTED%%/*}" >> "$GITHUB_ENV"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4
      # Helm reads Docker's credentials too.
      - uses: docker/login-action@v3
        with:
          registry: ${{ env.REGISTRY_HOST }}
          username: ${{ secrets.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - name: Publish the images
        run: |
          for image in service:tenon tools:tenon-tools; do
            docker buildx build --file docker/Dockerfile --target "${image%:*}" --tag "$REGISTRY/${image#*:}:$VERSION" \
              --platform linux/amd64,linux/arm64 --sbom=true --push \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          done
      - name: Publish the charts
        run: |
          for chart in tenon tenon-tenant; do
            sed -i "s|^  registry: localhost$|  registry: $REGISTRY|" "charts/$chart/values.yaml"
            helm package "charts/$chart" --version "$VERSION" --app-version "$VERSION"
            helm push "$chart-$VERSION.tgz" "oci://$REGISTRY/charts"
          done
