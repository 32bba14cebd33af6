name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binaries:
    strategy:
      matrix:
        # A Linux binary needs the glibc that it was built with, or a later one.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --locked --profile dist --package kconv-cli --all-features
      - name: Check that the tag is the binary's version
        run: test "$(target/dist/kconv --version)" = "kconv ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          name=kconv-$GITHUB_REF_NAME-$(rustc +1.95 --print host-tuple)
          mkdir "$name"
          cp target/dist/kconv README.md CHANGELOG.md LICENSE-* "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: kconv-*.tar.gz

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build --tag "kconv:${GITHUB_REF_NAME#v}" .
      - run: docker run --rm "kconv:${GITHUB_REF_NAME#v}" --version
      # `docker load` reads this file.
      - run: docker save "kconv:${GITHUB_REF_NAME#v}" | gzip >"kconv-$GITHUB_REF_NAME-image.tar.gz"
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: kconv-*.tar.gz

  draft:
    needs: [binaries, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum kconv-*.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "kconv ${GITHUB_REF_NAME#v}" kconv-*.tar.gz SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
