#!/usr/bin/env bash
# googletest.sh FOLDER CMAKE-OPTIONS...
#
# Builds googletest with two of its samples and a few of its own tests, and runs those.
set -euo pipefail
folder=$1
shift
samples=(sample1_unittest sample6_unittest)
tests=(googletest-filepath-test gtest_environment_test gtest_throw_on_failure_ex_test)

cmake -S /usr/src/googletest -B "$folder" -G Ninja \
  -DBUILD_GMOCK=OFF -Dgtest_build_samples=ON -Dgtest_build_tests=ON "$@"
ninja -C "$folder" -j1 "${samples[@]}" "${tests[@]}"
for sample in "${samples[@]}"; do
  "$folder/googletest/$sample"
done
for test in "${tests[@]}"; do
  ctest --test-dir "$folder" --no-tests=error --output-on-failure -R "^$test\$"
done
