apiVersion: v2
name: securekeeper
description: Apache ZooKeeper for hosts that you do not trust
version: 0.1.0
appVersion: 0.1.0
