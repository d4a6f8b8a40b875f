# Publishes a release from its tag. Its address and its image are named after the repository that this runs in.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  VOTER_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  names:
    runs-on: ubuntu-24.04
    outputs:
      image: ${{ steps.names.outputs.image }}
    steps:
      - uses: actions/checkout@v4
      - name: Check the tag against the version
        id: names
        run: |
          version=${GITHUB_REF_NAME#v}
          if ! grep -qxF "version = \"$version\"" Cargo.toml || ! grep -qxF "## $version" CHANGELOG.md; then
            echo "Cargo.toml and CHANGELOG.md must both have the version $version." >&2
            exit 1
          fi
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}:$version" >> "$GITHUB_OUTPUT"

  program:
    needs: names
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: bin/release build "$TARGET"
      - run: '"target/$TARGET/release/voter" --version'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/

  # Each on its own kind of machine, as an emulator would compile for hours.
  image:
    needs: names
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ needs.names.outputs.image }}-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$IMAGE" .
      - run: docker run --rm "$IMAGE" --version
      - name: Push
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push "$IMAGE"

  publish:
    needs: [names, program, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      IMAGE: ${{ needs.names.outputs.image }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: target/dist
          merge-multiple: true
      - run: bin/release seal
      - name: Join the images under one name
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE" "$IMAGE-amd64" "$IMAGE-arm64"
      - name: Publish the files
        run: |
          cat > notes.md <<NOTES
          \`\`\`sh
          curl -fsSL $VOTER_RELEASE_URL/install.sh | sh
          \`\`\`

          The image is \`$IMAGE\`. Read the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md) before you upgrade.
          NOTES
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md target/dist/*
