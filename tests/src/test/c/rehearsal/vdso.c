/* __vdso_sgx_enter_enclave, as <asm/sgx.h> describes it, and a vDSO in which the runtime finds it. */
#include "machine.h"

#include <asm/sgx.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <sys/auxv.h>

/* In assembly, since registers pass between the enclave and the caller's handler, and the enclave
 * leaves an ocall's arguments on this stack by lowering RSP. Only RBP survives a stay inside.
 */
__typeof__(*(vdso_sgx_enter_enclave_t)0) run_until_done;
__asm__(
    ".intel_syntax noprefix\n"
    ".pushsection .text\n"
    ".globl run_until_done, vdso_enclu, vdso_report_exit\n"
    ".hidden run_until_done, vdso_enclu, vdso_report_exit\n"
    "run_until_done:\n"
    "    enter 0, 0\n"
    "    push rbx; push r12; push r13; push r14; push r15\n"
    "    mov eax, ecx\n"
    "1:  lea ebx, [rax - 2]\n" /* Neither EENTER nor ERESUME: -EINVAL. */
    "    cmp ebx, 1\n"
    "    mov ebx, -22\n"
    "    cmova eax, ebx\n"
    "    ja 2f\n"
    "    mov rbx, [rbp + 16]\n" /* run->tcs */
    "    mov rbx, [rbx]\n"
    "vdso_enclu:\n"
    "    enclu\n"
    "    mov eax, 4\n"
    "vdso_report_exit:\n"
    "    mov rbx, [rbp + 16]\n"
    "    mov [rbx + 8], eax\n" /* run->function */
    "    cmp eax, 4\n"
    "    je 3f\n"
    "    mov [rbx + 12], di; mov [rbx + 14], si; mov [rbx + 16], rdx\n" /* run->exception_* */
    "3:  mov rax, [rbx + 24]\n" /* run->user_handler */
    "    test rax, rax\n"
    "    jz 2f\n"
    "    mov rcx, rsp; mov r12, rsp\n"
    "    and rsp, -16\n"
    "    push rbx; push rbx\n"
    "    cld\n"
    "    call rax\n"
    "    mov rsp, r12\n"
    "    test eax, eax\n"
    "    jg 1b\n"
    "2:  lea rsp, [rbp - 40]\n"
    "    pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp\n"
    "    ret\n"
    ".popsection\n"
    ".att_syntax\n");

/* Traps need a stack that is not the enclave's. The JVM's own must not find one, so it is lent. */
static int enter_enclave(unsigned long rdi, unsigned long rsi, unsigned long rdx, unsigned leaf, unsigned long r8,
                         unsigned long r9, struct sgx_enclave_run *run) {
    if (!IS_ZERO(run->reserved)) return -EINVAL;
    union {
        struct thread thread;
        char stack[SIGNAL_STACK];
    } lent;
    lent.thread = (struct thread){0};
    stack_t before;
    if (sigaltstack(&(stack_t){.ss_sp = &lent, .ss_size = SIGNAL_STACK}, &before)) return -errno;
    int result = run_until_done(rdi, rsi, rdx, leaf, r8, r9, run);
    sigaltstack(&before, NULL);
    return result;
}

#define NAMES "\0.dynstr\0.dynsym\0__vdso_sgx_enter_enclave"

static struct vdso {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2];
    Elf64_Sym symbol;
    char names[sizeof NAMES];
} vdso = {
    .header = {.e_ident = ELFMAG, .e_shoff = offsetof(struct vdso, sections), .e_shnum = 2},
    .sections = {
        {.sh_name = 1, .sh_offset = offsetof(struct vdso, names), .sh_size = sizeof NAMES},
        {.sh_name = 9, .sh_offset = offsetof(struct vdso, symbol), .sh_size = sizeof(Elf64_Sym),
         .sh_entsize = sizeof(Elf64_Sym)},
    },
    .symbol = {.st_name = 17},
    .names = NAMES,
};

/* The C library has found the real vDSO long before, and by another way. */
EXPORT unsigned long getauxval(unsigned long type) {
    if (type != AT_SYSINFO_EHDR) return ((__typeof__(getauxval) *)dlsym(RTLD_NEXT, "getauxval"))(type);
    vdso.symbol.st_value = (uintptr_t)enter_enclave - (uintptr_t)&vdso;
    return (uintptr_t)&vdso;
}
