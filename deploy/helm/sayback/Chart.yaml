apiVersion: v2
name: sayback
description: Private reply suggestions, completion and routing, learned from your own chat history.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
