/* ENCLU is an illegal instruction on this CPU, so it arrives as a signal, as do an enclave's faults.
 * This handler stays in front of the program's own, and passes on all that is not SGX's.
 */
#include "machine.h"

#include <dlfcn.h>
#include <immintrin.h>
#include <openssl/crypto.h>
#include <string.h>

static const int TRAPS[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction programs[NSIG];

static bool is_trap(int signal) {
    return signal == SIGILL || signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE;
}

static int real_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    static __typeof__(sigaction) *next;
    if (!next) next = dlsym(RTLD_NEXT, "sigaction");
    return next(signal, action, old);
}

static void pass_on(int signal, siginfo_t *info, ucontext_t *context) {
    struct sigaction action = programs[signal];
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        real_sigaction(signal, &action, NULL);
        raise(signal);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(signal, info, context);
    } else {
        action.sa_handler(signal);
    }
}

/* Compares no further than the first difference, which may be the end of a mapping. */
static bool is_at(const struct thread *thread, const char *code) {
    const char *at = (char *)REGISTER(thread, RIP);
    while (*code && *at == *code) at++, code++;
    return !*code;
}

static bool step(struct thread *thread, int signal, const siginfo_t *info) {
    thread->fault.code = 0;
    /* A CPU that does have SGX raises a general protection fault instead. */
    bool is_refused = signal == SIGILL || (signal == SIGSEGV && info->si_code == SI_KERNEL);
    if (!thread->enclave || (is_refused && is_at(thread, "\x0f\x01\xd7"))) return enclu(thread);
    enum vector vector = REGISTER(thread, TRAPNO);
    uint64_t address = vector == PAGE_FAULT ? (uint64_t)info->si_addr : 0;
    thread->fault.code = REGISTER(thread, ERR);
    /* The driver may add a page, but that is of no use until the enclave accepts it. */
    add_on_fault(thread->enclave, address);
    return fault(thread, vector, address, "an instruction of the enclave, which faults");
}

/* FS may be the enclave's, so nothing here may touch thread-local storage before it is put back. */
static void on_trap(int signal, siginfo_t *info, void *raw) {
    ucontext_t *context = raw;
    struct thread outside = {0};
    struct thread *thread = context->uc_stack.ss_size == SIGNAL_STACK ? context->uc_stack.ss_sp : &outside;
    thread->context = context;
    if (thread->enclave) {
        _writefsbase_u64(thread->host_fs);
        _writegsbase_u64(thread->host_gs);
    } else if (signal == SIGILL && is_at(thread, "\x0f\x04")) {
        return answer_cpuid(context->uc_mcontext.gregs);
    } else if (REGISTER(thread, RIP) != (uint64_t)vdso_enclu) {
        return pass_on(signal, info, context);
    }
    thread->host_fs = _readfsbase_u64();
    thread->host_gs = _readgsbase_u64();
    lock();
    if (!step(thread, signal, info)) deliver_fault(thread);
    unlock();
    if (thread->enclave) {
        _writefsbase_u64(thread->fs);
        _writegsbase_u64(thread->gs);
    }
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    if (!is_trap(signal)) return real_sigaction(signal, action, old);
    struct sigaction before = programs[signal];
    if (action) programs[signal] = *action;
    if (old) *old = before;
    return 0;
}

__attribute__((constructor)) static void install(void) {
    /* Other threads may still be in an enclave when the program exits. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigfillset(&action.sa_mask);
    for (int i = 0; i < 4; i++) sigdelset(&action.sa_mask, TRAPS[i]);
    for (int i = 0; i < 4; i++) real_sigaction(TRAPS[i], &action, &programs[TRAPS[i]]);
}
