apiVersion: v2
name: atoll
description: An Atoll hub, which runs many Kubernetes clusters as one
type: application
version: 0.0.0
appVersion: development
