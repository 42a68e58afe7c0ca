#!/usr/bin/env bash
# debian-source.sh PACKAGE FOLDER
#
# Unpacks a source package as FOLDER, unless that exists. It comes from where this machine gets its
# Debian packages; apt's own lists and settings stay as they are.
set -euo pipefail
package=$1
folder=$2
[[ -d $folder ]] && exit

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache parts

release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # These are apt's placeholders.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
  "Release: $release" 'Component: main' | sort -u >sources.list
private=(-o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
apt-get "${private[@]}" update
apt-get "${private[@]}" source --download-only "$package"
dpkg-source --extract ./*.dsc unpacked
mv unpacked "$folder"
