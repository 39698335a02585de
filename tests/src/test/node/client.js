// Uses a cluster through node-zookeeper-client. ForeignClient.java describes the steps.
"use strict";

const assert = require("node:assert/strict");
const { once } = require("node:events");
const zookeeper = require("node-zookeeper-client");

/** Calls a method whose callback takes an error and then any number of results. */
function call(target, method, ...args) {
  return new Promise((resolve, reject) => {
    target[method](...args, (error, ...results) => (error ? reject(error) : resolve(results)));
  });
}

async function main(hosts, root) {
  const client = zookeeper.createClient(hosts, { sessionTimeout: 30000 });
  client.connect();
  await once(client, "connected");

  for (const size of [0, 1, 100, 1000, 5000]) {
    const value = Buffer.alloc(size, "x");
    const [path] = await call(client, "create", `${root}/n${size}`, value);
    const [data, stat] = await call(client, "getData", path);
    assert.deepEqual([data, stat.dataLength], [value, size]);
  }
  const multi = client
    .transaction()
    .setData(`${root}/n1`, Buffer.from("multi"), 0)
    .create(`${root}/alive`, zookeeper.CreateMode.EPHEMERAL);
  await call(multi, "commit");
  const [children] = await call(client, "getChildren", root);
  assert.equal(children.length, 7);

  let watcher;
  const changed = new Promise((resolve) => (watcher = resolve));
  await call(client, "getData", `${root}/signal`, watcher);
  console.log("watching");
  assert.equal((await changed).getType(), zookeeper.Event.NODE_DATA_CHANGED);
  const [, stat] = await call(client, "getData", `${root}/alive`);
  assert.deepEqual(stat.ephemeralOwner, client.getSessionId());
  client.close();
}

main(...process.argv.slice(2));
