"""Keeps tables of an embedded ClickHouse in ZooKeeper. Arguments: CONFIG FOLDER ROOT."""

import sys
from contextlib import closing

import chdb

config, folder, root = sys.argv[1:]
with closing(chdb.connect(f"{folder}?config-file={config}")) as clickhouse:
    for sql in (
        "CREATE DATABASE d ENGINE = Atomic",
        # This engine stores each row in a node.
        "CREATE TABLE d.map (k UInt32, v String) ENGINE = KeeperMap('/map') PRIMARY KEY k",
        "INSERT INTO d.map SELECT n, repeat('x', n) FROM (SELECT arrayJoin([1, 100, 1000]) AS n)",
    ):
        clickhouse.query(sql)
    print(clickhouse.query("SELECT count(), sum(length(v)) FROM d.map", "CSV"))
