#!/usr/bin/env bash
# Fuzzes each parser for some seconds (180 by default). Needs `cargo install cargo-fuzz` and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")"

for seeds in seeds/*; do
  target=$(basename "$seeds")
  mkdir -p "corpus/$target"
  # The crate has no unsafe code, so no sanitizer is needed, and stable Rust will do. Overflow checks are on.
  cargo fuzz run --fuzz-dir . --sanitizer none --debug-assertions "$target" "corpus/$target" "$seeds" -- \
    -max_total_time="${1:-180}" -print_final_stats=1
done
