apiVersion: v2
name: tenon
description: The control plane of Tenon, which runs AI agents for many tenants
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
