#!/bin/bash
# Prints the size of the trusted code, after build.sh has run.
# A crate's lines are those of the files that rustc read for it, without blank and comment lines.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")"
out=../target/enclave
deps=$out/cargo/x86_64-unknown-linux-gnu/release/deps

if [[ ! -d $deps ]]; then
  echo "Run native/enclave/build.sh first." >&2
  exit 1
fi

lines() {
  cat "$@" | grep -cvE '^\s*(//|/\*|\* |\*/|$)'
}

# From the newest of Cargo's dependency files, where each source is a rule with no prerequisite.
sources() {
  local file newest=
  for file in "$deps/${1//-/_}"-*.d; do
    [[ $newest -nt $file ]] || newest=$file
  done
  sed -n 's/\\ / /g; s/\(\.rs\):$/\1/p' "$newest"
}

ours=0 theirs=0
while read -r crate version place; do
  name=${crate/rustls-webpki/webpki}
  mapfile -t files < <(sources "$name")
  count=$(lines "${files[@]}")
  if [[ -n $place ]]; then ((ours += count)); else ((theirs += count)); fi
  printf '%7d  %s %s%s\n' "$count" "$crate" "$version" "${place:+ (ours)}"
  if [[ $crate == ring ]]; then
    ring=${files[0]%/src/*}
    mapfile -t files < <(find "$ring/crypto" "$ring/include" "$ring/third_party" "$ring/pregenerated" \
      -name '*.[ch]' -o -name '*x86_64*elf.S')
    count=$(lines "${files[@]}")
    ((theirs += count))
    printf '%7d  ring, C and x86-64 assembly\n' "$count"
  fi
done < <(cargo tree --locked --edges normal,no-proc-macro --prefix none | sed 's/ (\*)$//' | sort -u)
printf '%7d  lines of ours\n%7d  lines of dependencies\n' "$ours" "$theirs"

if [[ -f $out/enclave-sgx.so ]]; then
  size "$out/enclave-sgx.so" "$out/without-sdk.so" | awk '
    NR == 2 { all = $4 }
    NR == 3 { printf "%7d  bytes in the hardware image\n%7d  of them from the SDK\n", all, all - $4 }'
fi
