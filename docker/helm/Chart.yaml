apiVersion: v2
name: fracas
description: Self-hosted video moderation, as an API and workers on PostgreSQL and S3.
version: 0.1.0
appVersion: 0.1.0
