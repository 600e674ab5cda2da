apiVersion: v2
name: atoll-agent
description: The agent by which a cluster joins an Atoll hub that cannot reach it
type: application
version: 0.0.0
appVersion: development
