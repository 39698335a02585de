/* An enclave of five pages that runs whatever it is told to, built by the driver's calls alone. */
#pragma once

#include <asm/sgx.h>

#include "../sgx.h"

enum { CODE = 0, THREAD = PAGE, FRAMES = 2 * PAGE, DATA = 4 * PAGE, SPARE = 5 * PAGE, SIZE = 8 * PAGE };

/* In place of a leaf: write a byte at the first operand. */
enum { WRITE = -1 };

/* The enclave under test. A case changes these between the steps. */
extern int device;
extern uint64_t base;
extern struct secs secs;
extern struct sigstruct sigstruct;
extern uint8_t image[SPARE];

/* Opens the device anew, and sets all of the above to what is right. */
void prepare(void);

/* Each returns 0 or an errno. */
int call(unsigned long request, void *argument);
int create(void);
int add(const void *source, uint64_t offset, uint64_t length, uint64_t flags);
int map(uint64_t offset, int protection);
int load(void);
int init(void);
void sign(void);

/* The steps from `prepare` up to a running enclave, which must all succeed. */
void start(void);

/* Has the enclave run a leaf with RBX, RCX and RDX. Returns RAX, or minus the vector of a fault. */
long through_vdso(enum leaf how, uint64_t tcs, long leaf, uint64_t rbx, uint64_t rcx, uint64_t rdx);

/* Macros, since the enclave has no stack of its own and must be resumed at the depth where it stopped. */
#define run(...) through_vdso(EENTER, base + THREAD, __VA_ARGS__)
#define enter(how, tcs) through_vdso(how, tcs, WRITE, base + DATA, 0, 0)
