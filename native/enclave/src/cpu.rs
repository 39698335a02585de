//! ring runs `cpuid` in one function, which faults in an enclave. The linker puts this in its place.

const PCLMULQDQ: u32 = 1 << 1;
const SSSE3: u32 = 1 << 9;
const SSE41: u32 = 1 << 19;
const MOVBE: u32 = 1 << 22;
const AES: u32 = 1 << 25;
const AVX: u32 = 1 << 28;

const BMI1: u32 = 1 << 3;
const AVX2: u32 = 1 << 5;
const BMI2: u32 = 1 << 8;
const ADX: u32 = 1 << 19;

/// The features of .cargo/config.toml, as EDX and ECX of leaf 1, then EBX and ECX of leaf 7.
#[unsafe(no_mangle)]
extern "C" fn __wrap_ring_core_0_17_14__OPENSSL_cpuid_setup(registers: &mut [u32; 4]) {
    *registers = [
        0,
        PCLMULQDQ | SSSE3 | SSE41 | MOVBE | AES | AVX,
        BMI1 | AVX2 | BMI2 | ADX,
        0,
    ];
}
