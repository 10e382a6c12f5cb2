apiVersion: v2
name: lockstep
description: Keeps ClickHouse equal to MySQL or PostgreSQL
type: application
version: 0.1.0
appVersion: 0.1.0
