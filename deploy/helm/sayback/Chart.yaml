apiVersion: v2
name: sayback
description: Private reply suggestions, completion and routing, learned from your own chat history.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.28.0-0"
