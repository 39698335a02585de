/* Uses a cluster through ZooKeeper's C client. ForeignClient.java describes the steps. */
#define THREADED
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zookeeper/zookeeper.h>

enum { PATH_BYTES = 256, VALUE_BYTES = 5000 };

static sem_t connected, changed;

static void check(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "wrong %s\n", what);
    exit(1);
  }
}

static void on_event(zhandle_t *zk, int type, int state, const char *path, void *context) {
  (void)zk, (void)path, (void)context;
  check(state != ZOO_EXPIRED_SESSION_STATE, "session");
  if (type == ZOO_SESSION_EVENT && state == ZOO_CONNECTED_STATE) {
    sem_post(&connected);
  } else if (type == ZOO_CHANGED_EVENT) {
    sem_post(&changed);
  }
}

static void round_trip(zhandle_t *zk, const char *root, int size) {
  char path[PATH_BYTES], value[VALUE_BYTES], data[2 * VALUE_BYTES];
  int length = sizeof data;
  struct Stat stat;
  memset(value, 'x', sizeof value);
  snprintf(path, sizeof path, "%s/n%d", root, size);
  check(zoo_create(zk, path, value, size, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0) == ZOK, "create");
  check(zoo_get(zk, path, 0, data, &length, &stat) == ZOK, "get");
  check(length == size && stat.dataLength == size && memcmp(data, value, size) == 0, "data");
}

int main(int argc, char **argv) {
  check(argc == 3, "arguments");
  const char *root = argv[2];
  sem_init(&connected, 0, 0);
  sem_init(&changed, 0, 0);
  zhandle_t *zk = zookeeper_init(argv[1], on_event, 30000, NULL, NULL, 0);
  check(zk != NULL, "hosts");
  sem_wait(&connected);

  const int sizes[] = {0, 1, 100, 1000, VALUE_BYTES};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    round_trip(zk, root, sizes[i]);
  }
  char one[PATH_BYTES], alive[PATH_BYTES], signal[PATH_BYTES];
  snprintf(one, sizeof one, "%s/n1", root);
  snprintf(alive, sizeof alive, "%s/alive", root);
  snprintf(signal, sizeof signal, "%s/signal", root);
  zoo_op_t parts[2];
  zoo_op_result_t results[2];
  zoo_set_op_init(&parts[0], one, "multi", 5, 0, NULL);
  zoo_create_op_init(&parts[1], alive, NULL, -1, &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, NULL, 0);
  check(zoo_multi(zk, 2, parts, results) == ZOK, "multi");
  struct String_vector children;
  check(zoo_get_children(zk, root, 0, &children) == ZOK && children.count == 7, "children");
  deallocate_String_vector(&children);

  struct Stat stat;
  check(zoo_exists(zk, signal, 1, &stat) == ZOK, "watch");
  puts("watching");
  fflush(stdout);
  sem_wait(&changed);
  check(zoo_exists(zk, alive, 0, &stat) == ZOK, "ephemeral");
  check(stat.ephemeralOwner == zoo_client_id(zk)->client_id, "owner");
  return zookeeper_close(zk);
}
