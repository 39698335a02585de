#!/bin/bash
# Builds the enclave's library and checks it. With SGX_SDK set, also links and signs both images.
# Maven runs this; docs/hosts.md says how to sign a release.
set -euo pipefail
cd "$(dirname "$0")"
edl=../../enclave-edl
out=../target/enclave
images=../target/release
mkdir -p "$out" "$images"

fail() {
  echo "$*" >&2
  exit 1
}

# No path of this machine may reach the measurement, and no flag from the environment.
build_library() {
  unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CFLAGS
  cargo fetch --locked --quiet --target x86_64-unknown-linux-gnu
  local remap=() source
  for source in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
    remap+=("'''--remap-path-prefix=$source=/crates''',")
  done
  source=$(rustc --print sysroot)/lib/rustlib/src/rust
  remap+=("'''--remap-path-prefix=$source=/rustc/$(rustc -vV | sed -n 's/^commit-hash: //p')'''")
  cargo build --release --locked --target-dir "$out/cargo" \
    --config "target.x86_64-unknown-linux-gnu.rustflags=[${remap[*]}]"
}

library=$out/cargo/x86_64-unknown-linux-gnu/release/libsecurekeeper_enclave.a
flags=(-O2 -fpie -fvisibility=hidden -fstack-protector-strong -Wall -Werror -nostdlib
  -Xlinker --no-eh-frame-hdr -Xlinker --no-ld-generated-unwind-info -Xlinker --script=no-unwinding.lds
  -Xlinker --gc-sections -Xlinker --wrap=ring_core_0_17_14__OPENSSL_cpuid_setup)

# link_image MODE SUFFIX ARGS...: SUFFIX picks the SDK's libraries.
link_image() {
  cc "${flags[@]}" -I"$SGX_SDK/include" -I"$SGX_SDK/include/tlibc" -L"$SGX_SDK/lib64" \
    "$out/securekeeper_t.c" "${@:3}" -o "$out/enclave-$1.symbols.so" \
    -Wl,--whole-archive "-lsgx_trts$2" -Wl,--no-whole-archive \
    -Wl,--start-group -lsgx_tstdc "-lsgx_tservice$2" "$library" -Wl,--end-group \
    -Wl,-Bstatic,-Bsymbolic,--no-undefined,-pie,-eenclave_entry,--export-dynamic \
    -Wl,--defsym,__ImageBase=0,--version-script="$edl/securekeeper.lds" \
    -Wl,-z,relro,-z,now,-z,noexecstack,--build-id=none,-Map="$out/enclave-$1.map"
  strip "$out/enclave-$1.symbols.so" -o "$out/enclave-$1.so"
}

quietly() {
  "$@" > "$out/tool.log" 2>&1 || fail "$1 failed: $(cat "$out/tool.log")"
}

# sign_image MODE [RELEASE]: always in the SDK's two steps, so every build tries the release path.
# Without a release folder the key is thrown away: owners trust a measurement, and no signer.
sign_image() {
  local step=$out/signing-$1
  local tool=("$SGX_SDK/bin/x64/sgx_sign")
  local image=(-enclave "$out/enclave-$1.so" -config "$edl/securekeeper.config.xml")
  mkdir -p "$step"
  quietly "${tool[@]}" gendata "${image[@]}" -out "$step/material.bin"
  if [[ -z ${2:-} ]]; then
    local key
    key=$(openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:3072 -pkeyopt rsa_keygen_pubexp:3)
    openssl pkey -pubout -out "$step/public.pem" <<< "$key"
    openssl dgst -sha256 -sign <(echo "$key") -out "$step/signature.bin" "$step/material.bin"
  fi
  local signed=${2:-$step} file
  for file in material.bin signature.bin public.pem; do
    [[ -f $signed/$file ]] || fail "SGX_RELEASE must be the absolute path of a folder with $file: see docs/hosts.md."
  done
  quietly "${tool[@]}" catsig "${image[@]}" -unsigned "$signed/material.bin" \
    -sig "$signed/signature.bin" -key "$signed/public.pem" -out "$images/enclave-$1.signed.so"
}

# For the tests that run the library over stand-ins for the SDK.
if [[ ${1:-} == --library ]]; then
  build_library
  realpath "$library"
  exit
fi

# An image of older source must not stay in the jar.
rm -f {"$images",../target/classes/org/securekeeper/enclave/*}/{*.signed.so,libsecurekeeper_simulator.so}
# Nor may a library that a checkout once put in this jar: it would hide the one in its own jar.
rm -f ../target/classes/org/securekeeper/enclave/*/libsecurekeeper_{offline,verifier}.so

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "Left out: the SGX enclave, which builds on x86-64 Linux only."
  exit
fi
if [[ -z ${SGX_SDK:-} ]]; then
  echo "SGX_SDK is not set. Left out: the images for sgx and sgx-sim, and the tests on sgx-sim."
  [[ ${1:-} != --tests-skipped=true ]] || exit 0
elif [[ ! -x $SGX_SDK/bin/x64/sgx_edger8r ]]; then
  fail "SGX_SDK is '$SGX_SDK', which has no bin/x64/sgx_edger8r. Give the SDK's absolute path, or unset it."
elif ! grep -qxF "channel = \"$(rustc -V | cut -d' ' -f2)\"" ../../rust-toolchain.toml; then
  fail "$(rustc -V) would give another measurement than the compiler in rust-toolchain.toml." \
    "Build with rustup's cargo, and with no RUSTUP_TOOLCHAIN or rustup override."
fi

build_library

# What would be linked, with the SDK's functions left open.
cc "${flags[@]}" -shared hardware.c -Wl,--version-script=<(echo '{ global: securekeeper_*; sgx_*; local: *; };') \
  -Wl,--undefined=securekeeper_call "$library" -o "$out/without-sdk.so"
./check.sh interface "$edl/securekeeper.edl" "$out/without-sdk.so"
./check.sh imports "$out/without-sdk.so"
./check.sh instructions "$out/without-sdk.so"

[[ -n ${SGX_SDK:-} ]] || exit 0

"$SGX_SDK/bin/x64/sgx_edger8r" --trusted --trusted-dir "$out" "$edl/securekeeper.edl"
link_image sgx "" hardware.c
link_image sgx-sim _sim simulator.c -Wl,--wrap=heap_init,--wrap=mm_commit,--wrap=mm_uncommit
./check.sh instructions "$out/enclave-sgx.symbols.so"
# Only this memcpy guards copies across the boundary, as INTEL-SA-00615 and 00657 ask.
grep -qF 'libsgx_tstdc.a(memcpy.o)' "$out/enclave-sgx.map" || fail "The image does not use the SDK's memcpy."
sign_image sgx "${SGX_RELEASE:-}"
sign_image sgx-sim

# An empty library that leads the loader to this SDK's simulator, with no LD_LIBRARY_PATH.
# Without noexecstack, loading it would remap every stack and undo the JVM's guard pages.
cc -shared -nostdlib -L"$SGX_SDK/lib64" -Wl,-z,noexecstack,--no-as-needed,--disable-new-dtags -lsgx_urts_sim \
  -Xlinker -rpath="$SGX_SDK/lib64" -o "$images/libsecurekeeper_simulator.so"
