#!/bin/bash
# Finds, without the SDK, what would otherwise show only on SGX hardware.
set -euo pipefail
export LC_ALL=C
here=$(dirname "$0")

fail() {
  echo "$*" >&2
  exit 1
}

# These fault in an enclave but run in the simulator. Port I/O is left out: it faults in both, and
# the credits that ring's assembly keeps among its code read as such.
instructions() {
  local illegal='cpuid|getsec|rdpmc|rdtscp?|sys(call|enter)|s[gil]dt|str|vm(call|func)|int|into'
  illegal+='|iret[wdq]?|retf[wq]?|l[defgs]s'
  local found
  found=$(objdump --disassemble --no-show-raw-insn -M intel "$1" | awk -v illegal="^($illegal)\$" '
    /^[0-9a-f]+ <.*>:$/ { name = $2 }
    /^ *[0-9a-f]+:\t/ {
      seen = 1
      mnemonic = $2 ~ /^(rep|lock|data16|rex)/ ? $3 : $2
      if (mnemonic ~ illegal) print "  " mnemonic " at " $1 " in " name
    }
    END { if (!seen) print "  (no code was found to check)" }')
  [[ -z $found ]] || fail "$1 has instructions that fault in an enclave:"$'\n'"$found"
}

# Anything else would be a C library's, and may make a system call.
imports() {
  local sdk='bcmp|mem(cmp|cpy|move|set|align)|free|__stack_chk_fail|get_thread_data'
  sdk+='|sgx_(is_outside_enclave|create_report|seal_data_ex|unseal_data)'
  local found
  found=$(nm --dynamic --undefined-only "$1" | awk -v sdk="^($sdk)\$" '$NF !~ sdk { print "  " $NF }')
  [[ -z $found ]] || fail "$1 calls functions that an enclave does not have:"$'\n'"$found"
}

# The EDL's ecalls, one a line, as Rust would spell them with no spaces.
ecalls() {
  cc -E -P -x c "$1" | tr -d '\r\n' | tr ';{' '\n' | grep '(' | sed -E '
    s/\[user_check\]//g
    s/const uint8_t \*(\w+)/\1:*constu8/g
    s/uint8_t \*(\w+)/\1:*mutu8/g
    s/uint32_t (\w+)/\1:u32/g
    s/size_t (\w+)/\1:usize/g
    s/public int32_t (.*)/\1->i32/
    s/\s//g'
}

packed() {
  tr -d ' \n' < "$1" | sed 's/,\([)}]\)/\1/g'
}

# The EDL, the library's exports and the bridge's marshalling must be one interface.
interface() {
  local declared exported ecall arguments
  declared=$(ecalls "$1")
  exported=$(nm --dynamic --defined-only "$2" | awk '$2 == "T" && $3 ~ /^securekeeper_/ { print $3 }' | sort)
  [[ $(cut -d'(' -f1 <<< "$declared" | sort) == "$exported" ]] ||
    fail "The EDL declares"$'\n'"$declared"$'\n'"but the library exports"$'\n'"$exported"
  while read -r ecall; do
    [[ $(packed "$here/src/lib.rs") == *"extern\"C\"fn$ecall{"* ]] ||
      fail "The EDL declares $ecall, but src/lib.rs has other arguments."
    arguments=${ecall#*(}
    [[ $(packed "$here/../crates/bridge/src/runtime.rs") == *"{result:i32,${arguments%)*}}"* ]] ||
      fail "The EDL declares $ecall, but the bridge marshals other arguments."
  done <<< "$declared"
}

case ${1:-} in
  instructions | imports | interface) "$@" ;;
  *) fail "Usage: check.sh instructions ELF | imports ELF | interface EDL ELF" ;;
esac
