apiVersion: v2
name: tenon-tenant
description: A namespace in which one Tenon tenant's tools run
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
