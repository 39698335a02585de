/* Stands in for libsgx_urts and the driver below it. Each enclave is a copy of the image, loaded as
 * a plain library: see trusted.c. It gives no isolation. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sdk.h"

enum { PAGE = 4096, MAX_IDS = 1 << 16 };

/* Intel's runtime holds a descriptor and a thread for each enclave, and so does this one. */
struct enclave {
  int descriptor;
  pthread_t thread;
  sem_t ended;
  void *library;
  enclave_entry_t *entry;
  pthread_mutex_t only_tcs;
};

static struct enclave *_Atomic enclaves[MAX_IDS];
static _Atomic uint64_t last_id;

static void *idle(void *ended) {
  while (sem_wait(ended) != 0) {
  }
  return NULL;
}

static uint32_t read_cpu(struct cpu *cpu) {
  int device = open("/dev/sgx_enclave", O_RDWR);
  if (device < 0) {
    return NO_DEVICE;
  }
  close(device);
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/cpu", getenv("STAND_IN_MACHINE"));
  int file = open(path, O_RDONLY);
  ssize_t got = read(file, cpu, sizeof *cpu);
  close(file);
  return got == sizeof *cpu ? cpu->launch_status : UNEXPECTED;
}

static uint32_t load(struct enclave *enclave, const uint8_t *image, size_t len,
                     const struct cpu *cpu) {
  if (write(enclave->descriptor, image, len) != (ssize_t)len) {
    return OUT_OF_MEMORY;
  }
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", enclave->descriptor);
  enclave->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (enclave->library == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return INVALID_ENCLAVE;
  }
  enclave_init_t *init = dlsym(enclave->library, "enclave_init");
  enclave->entry = dlsym(enclave->library, "enclave_entry");
  uint32_t status = init == NULL || enclave->entry == NULL ? INVALID_ENCLAVE : init(cpu);
  sem_init(&enclave->ended, 0, 0);
  pthread_mutex_init(&enclave->only_tcs, NULL);
  if (status == SUCCESS && pthread_create(&enclave->thread, NULL, idle, &enclave->ended) != 0) {
    status = UNEXPECTED;
  }
  if (status != SUCCESS) {
    dlclose(enclave->library);
  }
  return status;
}

uint32_t sgx_create_enclave_from_buffer_ex(uint8_t *image, uint64_t len, int debug, uint64_t *id,
                                           void *attributes, uint32_t features,
                                           const void *feature_values[32]) {
  (void)attributes;
  if (image == NULL || id == NULL || (debug != 0 && debug != 1) || features != 0) {
    return INVALID_PARAMETER;
  }
  for (int i = 0; feature_values != NULL && i < 32; i++) {
    if (feature_values[i] != NULL) {
      return INVALID_PARAMETER;
    }
  }
  if (len < sizeof(Elf64_Ehdr) || memcmp(image, ELFMAG, SELFMAG) != 0) {
    return INVALID_ENCLAVE;
  }
  if (debug) {
    return NDEBUG_ENCLAVE;
  }
  struct cpu cpu;
  uint32_t status = read_cpu(&cpu);
  if (status != SUCCESS) {
    return status;
  }
  /* Intel's runtime patches the caller's buffer, and then hands the driver pointers into it. */
  *(volatile uint8_t *)image = ELFMAG0;
  if ((uintptr_t)image % PAGE != 0) {
    return INVALID_PARAMETER;
  }

  uint64_t next = ++last_id;
  struct enclave *enclave = next < MAX_IDS ? calloc(1, sizeof *enclave) : NULL;
  if (enclave == NULL) {
    return OUT_OF_MEMORY;
  }
  enclave->descriptor = memfd_create("sgx_enclave", MFD_CLOEXEC);
  status = enclave->descriptor < 0 ? NO_DEVICE : load(enclave, image, len, &cpu);
  if (status != SUCCESS) {
    close(enclave->descriptor);
    free(enclave);
    return status;
  }
  enclaves[next] = enclave;
  *id = next;
  return SUCCESS;
}

uint32_t sgx_ecall(uint64_t id, int function, const void *ocalls, struct marshalled *call) {
  (void)ocalls;
  struct enclave *enclave = id < MAX_IDS ? enclaves[id] : NULL;
  if (enclave == NULL) {
    return INVALID_ENCLAVE_ID;
  }
  if (function != 0) {
    return INVALID_FUNCTION;
  }
  if (pthread_mutex_trylock(&enclave->only_tcs) != 0) {
    return OUT_OF_TCS;
  }
  uint32_t status = enclave->entry(call);
  pthread_mutex_unlock(&enclave->only_tcs);
  return status;
}

uint32_t sgx_destroy_enclave(uint64_t id) {
  struct enclave *enclave = id < MAX_IDS ? enclaves[id] : NULL;
  if (enclave == NULL) {
    return INVALID_ENCLAVE_ID;
  }
  enclaves[id] = NULL;
  sem_post(&enclave->ended);
  pthread_join(enclave->thread, NULL);
  /* The loader knows a library by its path, so the descriptor's number must not come round first. */
  dlclose(enclave->library);
  close(enclave->descriptor);
  free(enclave);
  return SUCCESS;
}
