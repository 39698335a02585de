#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| securekeeper_harness::fuzz::cover(input));
