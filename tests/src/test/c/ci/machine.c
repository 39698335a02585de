/* Preloaded, it shows a process the CPU and the devices of the folder STAND_IN_MACHINE. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int is_stood_in(const char *path) {
  return strcmp(path, "/proc/cpuinfo") == 0 || strcmp(path, "/proc/self/mounts") == 0 ||
         strcmp(path, "/dev/sgx_enclave") == 0 || strcmp(path, "/dev/sgx_provision") == 0;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;
  va_end(rest);

  char moved[PATH_MAX];
  const char *machine = getenv("STAND_IN_MACHINE");
  if (machine != NULL && is_stood_in(path)) {
    snprintf(moved, sizeof moved, "%s%s", machine, path);
    path = moved;
    /* Tests may run as root, whom the kernel would let in. */
    struct stat file;
    if (stat(path, &file) == 0 && (file.st_mode & S_IRUSR) == 0) {
      errno = EACCES;
      return -1;
    }
  }
  return openat(AT_FDCWD, path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
