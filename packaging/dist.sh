#!/usr/bin/env bash
# Builds the release archives and their checksums.
#
#   VERSION    what `tagwell --version` says; by default, from git
#   PLATFORMS  os/arch pairs; by default Linux and macOS, on amd64 and arm64
#   DIST       where the archives go; by default dist/
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
dist=${DIST:-dist}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export CGO_ENABLED=0 COPYFILE_DISABLE=1 # the second keeps macOS's ._ files out

# The licences of Go and of every module in the program ask to travel with it.
notices() {
	go list -deps -f '{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}' ./cmd/tagwell |
		sort -u | while read -r module dir; do
		printf '\n==== %s ====\n\n' "$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	done
}

for platform in $platforms; do
	export GOOS=${platform%/*} GOARCH=${platform#*/}
	name=tagwell_${version}_${GOOS}_${GOARCH}
	echo "building $name" >&2
	go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/tagwell" ./cmd/tagwell
	cp -R README.md CHANGELOG.md docs "$stage/$name/"
	notices >"$stage/$name/THIRD-PARTY-NOTICES"
	tar -C "$stage" -czf "$stage/$name.tar.gz" "$name"
done

(cd "$stage" && shasum -a 256 tagwell_*.tar.gz >SHA256SUMS)
mkdir -p "$dist"
rm -f "$dist"/tagwell_*.tar.gz
mv "$stage"/*.tar.gz "$stage/SHA256SUMS" "$dist/"
cat "$dist/SHA256SUMS"
