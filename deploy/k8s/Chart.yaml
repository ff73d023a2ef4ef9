apiVersion: v2
name: topmast
description: Atomic protein models from cryo-EM maps, as a facility service
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
